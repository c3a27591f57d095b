// Marking with a mouse or a finger, and the buttons of a question's marks.
"use strict";

(() => {
  const { add, amend, change, close, described, label, labelled, locked, marksOf, moveEdge, questions, remove, reopen, say, show, spanning, state, textOf } = Marks;

  const ACTS = {
    none: (question) => change(question, marksOf(question) ? null : [], { cursor: null }),
    "left-out": (question) => add(question, null),
    open: (question, { value }) => reopen(question, +value),
    remove: (question, { value }) => remove(question, value === "" ? state(question).open : +value),
    edge: (question, { dataset, value }) => moveEdge(question, +dataset.edge, +value, "word"),
    done: close,
  };

  // Of several questions about one output, the current one gets the mark.
  function questionFor(target) {
    const own = questions().filter((question) => question.offsetParent && !locked(question) && textOf(question).view?.root.contains(target));
    return own.find((question) => question.matches(".current")) ?? own[0];
  }

  // A finger taps the first word and then the last. A tap or a click on a mark opens it.
  function point(question, word, byTouch) {
    const [text, marks, { open, anchor }] = [textOf(question), marksOf(question) ?? [], state(question)];
    if (word && anchor) return question.focus({ preventScroll: true }), amend(question, text.offsets(spanning(anchor, word)));
    const { start, end } = word ? text.offsets(word) : {};
    const under = marks.filter((mark) => mark.start !== null && mark.start < end && mark.end > start).sort((a, b) => a.end - a.start - (b.end - b.start));
    if (under.length && !under.includes(marks[open])) reopen(question, marks.indexOf(under[0]));
    else if (word && byTouch) add(question, word, word);
    else if (open !== undefined) show(question, {});
  }

  // The heading of a turn or a call marks all of it, or opens the mark that does.
  function pointAt(question, target, x, y, byTouch) {
    const [text, step] = [textOf(question), target.closest("[data-step-name]")?.closest("[data-step]")];
    if (!step) return point(question, text.wordAt(x, y), byTouch);
    const whole = text.offsets(text.step(step));
    const same = (marksOf(question) ?? []).findIndex(({ start, end }) => start === whole.start && end === whole.end);
    if (same < 0) add(question, text.step(step));
    else reopen(question, same);
  }

  // An adjudicator copies a rater's mark. It takes the place of one on the same words.
  function take({ marksFor, of }, mark) {
    const question = questions().find((each) => each.dataset.key === marksFor && (each.closest("[data-place]")?.dataset.place ?? "") === of);
    const same = (other) => other.start === mark.start && other.end === mark.end && (mark.start !== null || labelled(other) === labelled(mark));
    change(question, [...(marksOf(question) ?? []).filter((other) => !same(other)), mark]);
    say(question, described(question, mark));
  }

  let pressed = {};
  document.addEventListener("pointerdown", ({ target, pointerType, button }) => {
    pressed = { question: !button && !target.closest("summary") && questionFor(target), byTouch: pointerType !== "mouse" };
  });

  // A drag may end outside the text. A triple click follows a double click, which has marked its word.
  document.addEventListener("mouseup", ({ target, clientX, clientY, detail }) => {
    const { question, byTouch } = pressed;
    if (!question || byTouch || detail > 2) return;
    const stretch = !getSelection().isCollapsed && textOf(question).selected(getSelection().getRangeAt(0));
    if (!stretch) return pointAt(question, target, clientX, clientY);
    getSelection().removeAllRanges();
    state(question).cursor = null;
    add(question, stretch);
  });

  document.addEventListener("click", ({ target, clientX, clientY, isTrusted }) => {
    const [button, { question, byTouch }] = [target.closest(".marking button"), pressed];
    if (isTrusted) pressed = {};
    if (target.matches("[data-take]")) take(target.closest(".marks").dataset, JSON.parse(target.dataset.take));
    else if (button) (ACTS[button.dataset.act] ?? label)(button.closest(".question"), button);
    else if (question && byTouch) pointAt(question, target, clientX, clientY, true);
  });
})();
