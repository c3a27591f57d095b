from functools import partial

from django.urls import path

from evaluations.api.urls import STUDY

from ..routing import LateView

view = partial(LateView, __package__)

RUN, JUDGING = "runs/<slug:run>", "judgings/<slug:key>"

urlpatterns = [
    path("studies", view("creating.StudiesView"), name="api-studies"),
    path(STUDY, view("managing.StudyView"), name="api-study"),
    path(f"{STUDY}/draft", view("drafts.DraftView"), name="api-draft"),
    path(f"{STUDY}/settings", view("drafts.SettingsView"), name="api-settings"),
    path(f"{STUDY}/files", view("creating.FilesView"), name="api-files"),
    path(f"{STUDY}/plan", view("drafts.PlanView"), name="api-plan"),
    path(f"{STUDY}/preview", view("drafts.PreviewView"), name="api-preview"),
    path(f"{STUDY}/tells", view("drafts.TellsView"), name="api-tells"),
    path(f"{STUDY}/labelled", view("drafts.LabelledView"), name="api-labelled"),
    path(f"{STUDY}/launch", view("drafts.LaunchView"), name="api-launch"),
    path(f"{STUDY}/clone", view("managing.CloneView"), name="api-clone"),
    path(f"{STUDY}/repeat", view("repeating.RepeatView"), name="api-repeat"),
    path(f"{STUDY}/look", view("managing.LookView"), name="api-look"),
    path(f"{STUDY}/unblind", view("managing.UnblindView"), name="api-unblind"),
    path(f"{STUDY}/share", view("managing.ShareView"), name="api-share"),
    path(f"{STUDY}/members", view("managing.MembersView"), name="api-members"),
    path(f"{STUDY}/members/<slug:member>", view("managing.MemberView"), name="api-member"),
    path(f"{STUDY}/take-seat", view("managing.TakeSeatView"), name="api-take-seat"),
    path(f"{STUDY}/report", view("publishing.ReportView"), name="api-report"),
    path(f"{STUDY}/report/document", view("publishing.ReportDocumentView"), name="api-report-document"),
    path(f"{STUDY}/declare", view("publishing.DeclareView"), name="api-declare"),
    path(f"{STUDY}/registration", view("publishing.RegistrationView"), name="api-registration"),
    path(f"{STUDY}/bundle", view("publishing.BundleView"), name="api-bundle"),
    path("import", view("imports.ImportView"), name="api-import"),
    path("replicate", view("publishing.ReplicateView"), name="api-replicate"),
    path("systems", view("systems.SystemsView"), name="api-systems"),
    path("systems/<int:number>", view("systems.SystemView"), name="api-system"),
    path("estimate", view("generation.EstimateView"), name="api-estimate"),
    path("runs", view("generation.RunsView"), name="api-runs"),
    path(RUN, view("generation.RunView"), name="api-run"),
    path(f"{RUN}/cancel", view("generation.CancelView"), name="api-run-cancel"),
    path(f"{RUN}/retry", view("generation.RetryView"), name="api-run-retry"),
    path(f"{RUN}/accept", view("generation.AcceptView"), name="api-run-accept"),
    path(f"{RUN}/replay", view("generation.ReplayView"), name="api-run-replay"),
    path(f"{RUN}/expose", view("traces.ExposeView"), name="api-run-expose"),
    path(f"{RUN}/outputs", view("traces.OutputsView"), name="api-run-outputs"),
    path(f"{RUN}/outputs/<int:output>/trace", view("traces.TraceView"), name="api-trace"),
    path(f"{RUN}/experiment", view("traces.ExperimentView"), name="api-experiment"),
    path("traces/compare", view("traces.TraceComparisonView"), name="api-trace-compare"),
    path("score", view("score.ScoreView"), name="api-score"),
    path("scores/<slug:key>", view("score.StoredScoreView"), name="api-stored-score"),
    path("judges", view("judging.JudgesView"), name="api-judges"),
    path("judges/estimate", view("judging.JudgingEstimateView"), name="api-judge-estimate"),
    path("judgings", view("judging.JudgingsView"), name="api-judgings"),
    path(JUDGING, view("judging.JudgingView"), name="api-judging"),
    path(f"{JUDGING}/cancel", view("judging.JudgingCancelView"), name="api-judging-cancel"),
    path(f"{JUDGING}/retry", view("judging.JudgingRetryView"), name="api-judging-retry"),
    path(f"{JUDGING}/scores.csv", view("judging.JudgingScoresView"), name="api-judging-scores"),
    path("studies/<slug:slug>/judges", view("judging.JudgeCheckView"), name="api-study-judges"),
    path("audits", view("audits.AuditsView"), name="api-audits"),
    path("audits/<slug:key>", view("audits.AuditView"), name="api-audit"),
    path("audits/<slug:key>/notes", view("audits.AuditNotesView"), name="api-audit-notes"),
    path("spending", view("oversight.SpendingView"), name="api-spending"),
    path("spending/<slug:work>/cancel", view("oversight.SpendingCancelView"), name="api-spending-cancel"),
]
