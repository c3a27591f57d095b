"""Signing in, one's own account, and the owner's list of people."""

from django.contrib import auth, messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from .. import accounts
from ..core.errors import Refused
from ..models import Credential, Person
from ..throttle import FAILED_SIGN_INS, count_failed_sign_in, sign_in_blocked
from .access import me, me_as_owner, not_on_reload, posted, step


def enter(request: HttpRequest, token: str) -> HttpResponse:
    """Only the button uses the link up: a mail program's preview must not."""
    if request.method == "POST" and (person := accounts.use_link(token)):
        auth.login(request, person)
        return redirect("studies")
    link = accounts.unused_link(token)
    if link is None and request.user.is_authenticated:
        return redirect("studies")
    response = render(request, "site/enter.html", {"link": link}, status=200 if link else 404)
    response["Referrer-Policy"] = "strict-origin"
    return response


def sign_in(request: HttpRequest) -> HttpResponse:
    username, problem, status = request.POST.get("username", "").strip().replace("\x00", "")[:80], "", 200
    if request.method == "POST":
        known = Person.objects.filter(username__iexact=username).first()
        if sign_in_blocked(request, username):
            minutes = FAILED_SIGN_INS.wait // 60 + 1
            problem, status = f"Too many tries. Wait {minutes} minutes, or use a sign-in link.", 429
        elif person := auth.authenticate(
            request, username=known.username if known else username, password=request.POST.get("password", "")
        ):
            auth.login(request, person)
            wanted = request.GET.get("next", "")
            safe = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, request.get_host())
            return redirect(wanted if safe else "/")
        else:
            count_failed_sign_in(request, username)
            problem, status = "That user name and password do not match.", 400
    return render(request, "site/sign_in.html", {"username": username, "problem": problem}, status=status)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("sign-in")


@login_required
def account(request: HttpRequest) -> HttpResponse:
    person = me(request)
    form = SetPasswordForm(person, request.POST if request.method == "POST" else None)
    if form.is_valid():
        auth.update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is set.")
        return redirect("account")
    tokens = person.credentials.filter(kind=Credential.Kind.API).order_by("pk")
    return render(request, "site/account.html", {"form": form, "tokens": tokens})


def _shown_once(
    request: HttpRequest, title: str, detail: str, value: str, back: str, warning: str = ""
) -> HttpResponse:
    context = {"title": title, "detail": detail, "value": value, "back": back, "warning": warning}
    return render(request, "site/shown_once.html", context)


@login_required
@step
@not_on_reload
def new_token(request: HttpRequest) -> HttpResponse:
    token = accounts.api_token(me(request), posted(request, "label"))
    return _shown_once(
        request, "Your API token", "Send it as “Authorization: Bearer TOKEN”.", token, "account"
    )


@login_required
@step
def revoke_token(request: HttpRequest, number: int) -> str:
    get_object_or_404(me(request).credentials, pk=number).delete()
    return "The token is revoked."


def _owner(request: HttpRequest) -> Person:
    return me_as_owner(request, accounts.OWNER_MANAGES)


@login_required
def people(request: HttpRequest) -> HttpResponse:
    _owner(request)
    return render(request, "site/people.html", {"people": Person.objects.order_by("pk")})


def sign_in_link_page(request: HttpRequest, person: Person) -> HttpResponse:
    detail = f"Send it to {person} yourself. It works once, within {accounts.LINK_LIFETIME.days} days."
    link = accounts.sign_in_link(person)
    return _shown_once(request, f"Sign-in link for {person}", detail, link, "people", accounts.link_warning())


@login_required
@step
@not_on_reload
def add_person(request: HttpRequest) -> HttpResponse:
    added = accounts.add_person(
        posted(request, "username"), by=_owner(request), may_spend="may_spend" in request.POST
    )
    return sign_in_link_page(request, added)


@login_required
@step
@not_on_reload
def change_person(request: HttpRequest, number: int) -> HttpResponse | str:
    by, person, action = _owner(request), get_object_or_404(Person, pk=number), posted(request, "action")
    if action == "link":
        return sign_in_link_page(request, person)
    if action not in ("spend", "no-spend", "enable", "disable"):
        raise Refused("Choose what to change.")
    accounts.change_person(
        person,
        by=by,
        may_spend={"spend": True, "no-spend": False}.get(action, person.may_spend),
        active={"enable": True, "disable": False}.get(action, person.is_active),
    )
    return f"{person} is updated."
