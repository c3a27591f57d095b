// Marking stretches of an output. The marks are painted as highlights, so the text's elements never change.
"use strict";

// What it returns is for the scripts in spans/, which turn keys, clicks and taps into changes of the marks.
const Marks = (() => {
  const LAYERS = [0, 1, 2];
  const texts = new WeakMap();
  // For each question: the `open` mark's index, the word that its first tap was on (`anchor`), the keyboard's `cursor`
  // as its first and its latest word, whether it has `moved` since the last mark, and calibration's `reference`.
  const states = new WeakMap();
  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const questions = () => all(document, ".question.marking");
  const state = (question) => states.get(question) ?? states.set(question, {}).get(question);
  const field = (question) => question.querySelector("[type=hidden]");
  const marksOf = (question) => JSON.parse(field(question).value || "null");
  const labels = (question, name) => all(question, `[data-label="${name}"]`);
  const asked = (question) => ["category", "severity"].filter((name) => labels(question, name).length);
  const lacking = (question, mark) => asked(question).filter((name) => !mark[name]);
  const locked = (question) => Boolean(question.closest("[data-panel]").dataset.locked);
  const spanning = (...stretches) => [Math.min(...stretches.flat()), Math.max(...stretches.flat())];
  const make = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };

  // Beside a rater's form it is one of the outputs. An example's form and a preview show a copy in the question.
  function textOf(question) {
    const place = "abcdefgh".indexOf(question.closest("[data-place]")?.dataset.place ?? "a");
    const outputs = question.closest("[data-panel]").querySelector("[data-texts]");
    let raw = outputs?.querySelectorAll(".output")[place]?.querySelector(":scope > .raw");
    if (!outputs) {
      raw = question.querySelector(".own-text");
      const typed = question.closest(".example-form")?.querySelectorAll("[name^='example.output']")[place];
      // Only the server knows how a list of messages is written out.
      const words = /^\s*\[\s*\{[^]*"role"/.test(typed?.value) ? (typed.dataset.shown ?? "") : typed?.value;
      if (typed && words !== raw.textContent) (raw.textContent = words), texts.delete(raw);
      raw.hidden = !raw.textContent;
    }
    if (!raw) return new MarkedText("");
    if (!texts.has(raw)) texts.set(raw, new MarkedText(raw.textContent, raw, outputs && raw.parentNode.querySelector(".prose")));
    return texts.get(raw);
  }

  function change(question, marks, now = {}) {
    field(question).value = marks ? JSON.stringify(marks) : "";
    states.set(question, { cursor: state(question).cursor, ...now });
    question.dispatchEvent(new Event("input", { bubbles: true }));
  }

  // Draws what is no change to the answer.
  function show(question, now) {
    states.set(question, now);
    question.focus({ preventScroll: true });
    draw(question);
  }

  const say = (question, words) => (question.querySelector("[aria-live]").textContent = words);

  function quote(question, mark) {
    if (mark.start === null) return "Something left out";
    const letters = [...textOf(question).text.slice(...textOf(question).stretch(mark))];
    return `“\u2068${(letters.length > 80 ? [...letters.slice(0, 45), " … ", ...letters.slice(-25)] : letters).join("")}\u2069”`;
  }

  const labelled = (mark) => [mark.category, mark.severity].filter(Boolean).join(", ");
  const described = (question, mark) => quote(question, mark) + (labelled(mark) && ` (${labelled(mark)})`);

  // A mark that has no label yet was a first try, and the new one takes its place.
  function add(question, stretch, anchor) {
    const marks = (marksOf(question) ?? []).filter((mark) => !asked(question).length || labelled(mark));
    if (marks.length >= +question.dataset.most) return say(question, `An output takes at most ${question.dataset.most} marks.`);
    const mark = stretch ? textOf(question).offsets(stretch) : { start: null, end: null };
    const cursor = state(question).cursor && stretch && Array(2).fill(state(question).cursor[1]);
    question.focus({ preventScroll: true });
    change(question, [...marks, mark], { open: anchor || asked(question).length ? marks.length : undefined, anchor, cursor });
    say(question, `Marked ${quote(question, mark)}.`);
    bringIntoView(question);
  }

  function amend(question, changes, now = state(question)) {
    change(question, marksOf(question).map((mark, index) => (index === state(question).open ? { ...mark, ...changes } : mark)), now);
  }

  // The label that completes a mark closes it. One that was opened again stays open for more changes.
  function label(question, { dataset, value }) {
    const mark = marksOf(question)[state(question).open];
    const completes = String(lacking(question, mark)) === dataset.label;
    if (completes) question.focus({ preventScroll: true });
    amend(question, { [dataset.label]: value }, completes ? {} : state(question));
    say(question, described(question, { ...mark, [dataset.label]: value }));
  }

  function moveEdge(question, edge, by, unit) {
    const [text, mark] = [textOf(question), marksOf(question)[state(question).open]];
    if (mark.start === null) return;
    const stretch = text.stretch(mark);
    const outward = by > 0 === Boolean(edge);
    let part = text.next(unit, stretch[edge], by);
    if (part && !outward) part = text.next(unit, part[1 - edge], by);
    if (part) stretch[edge] = part[edge];
    if (stretch[0] < stretch[1]) amend(question, text.offsets(stretch), { open: state(question).open });
    say(question, quote(question, marksOf(question)[state(question).open]));
  }

  // Taking the last mark away leaves no answer: that there are no errors has to be said.
  function remove(question, index) {
    const rest = marksOf(question).filter((_, at) => at !== index);
    question.focus({ preventScroll: true });
    change(question, rest.length ? rest : null);
    say(question, "Mark removed.");
  }

  function close(question) {
    const { open, cursor } = state(question);
    if (lacking(question, marksOf(question)[open]).length) remove(question, open);
    else show(question, { cursor });
  }

  function reopen(question, open) {
    show(question, { open });
    bringIntoView(question);
  }

  // On a phone or under a set the labels lie over the foot of the screen, where they must not cover the mark.
  function bringIntoView(question) {
    const [text, { open, cursor }, sheet] = [textOf(question), state(question), question.querySelector(".labelling")];
    const floats = !sheet.hidden && getComputedStyle(sheet).position === "fixed";
    if (!floats) (sheet.hidden ? question : sheet).scrollIntoView({ block: "nearest" });
    const mark = marksOf(question)?.[open];
    const range = text.range(mark && mark.start !== null ? text.stretch(mark) : (cursor?.[1] ?? [0, 0]));
    if (!range) return;
    MarkedText.fold(range)?.toggleAttribute("open");
    const own = question.closest(".asking");
    const covers = [floats && sheet, own && getComputedStyle(own).position === "sticky" && own].filter(Boolean);
    const [top, bottom] = [own ? 100 : 60, Math.min(innerHeight, ...covers.map((cover) => cover.getBoundingClientRect().top)) - 50];
    const at = range.getBoundingClientRect();
    if (at.bottom > bottom !== at.top < top) scrollBy(0, at.top < top ? at.top - top : at.bottom - bottom);
  }

  function press(question, key) {
    const button = (selector) => all(question, selector).find(({ dataset, hidden }) => dataset.hotkey === key && !hidden);
    const { open, cursor, moved } = state(question);
    if (open === undefined && moved && button("[data-label]")) add(question, spanning(...cursor));
    const pressed = button(state(question).open === undefined ? "[data-act]" : "[data-label]");
    pressed?.click();
    return pressed ? { done: marksOf(question)?.length === 0 } : null;
  }

  function draw(question) {
    const [marks, now] = [marksOf(question) ?? [], state(question)];
    const unfinished = marks.findIndex((mark) => lacking(question, mark).length);
    if (unfinished >= 0) now.open ??= unfinished;
    const open = marks[now.open];
    const row = (mark, index) => {
      const needs = lacking(question, mark).map((name) => `a ${name}`).join(" and ");
      const buttons = [
        make("button", { className: "mark", ariaExpanded: mark === open }, make("span", {}, quote(question, mark)), " ", make("small", { className: needs && "error" }, needs ? `needs ${needs}` : labelled(mark))),
        make("button", { ariaLabel: `Remove ${quote(question, mark)}` }, "✕"),
      ];
      for (const [at, button] of buttons.entries()) Object.assign(button, { type: "button", value: index, disabled: locked(question) }).dataset.act = ["open", "remove"][at];
      return make("li", {}, ...buttons);
    };
    const [list, rows] = [question.querySelector("ol"), marks.map(row)];
    // Rows that stay keep the focus.
    if (list.innerHTML !== rows.map(({ outerHTML }) => outerHTML).join("")) list.replaceChildren(...rows);
    question.querySelector(".labelling").hidden = !open;
    question.querySelector(".edges").hidden = open?.start === null;
    question.querySelector(".second-tap").hidden = !now.anchor;
    question.querySelector("[data-quote]").textContent = open ? quote(question, open) : "";
    for (const button of all(question, "[data-label]")) button.ariaPressed = open?.[button.dataset.label] === button.value;
    Object.assign(question.querySelector("[data-act=none]"), { hidden: marks.length > 0, ariaPressed: field(question).value === "[]" });
    question.querySelector(".for-turns").hidden = !textOf(question).views.at(-1)?.root.querySelector("[data-step]");
    queueMicrotask(paint); // By then it is settled which questions are asked.
  }

  // One highlight paints a place once, however many of its ranges cover it. So overlapping marks go into layers.
  function paint() {
    const ranges = new Map([...LAYERS.flatMap((layer) => [`light${layer}`, `heavy${layer}`]), "open", "reference", "cursor"].map((name) => [name, []]));
    for (const question of questions().filter((question) => !question.closest(".dimension").hidden)) {
      const [text, { open, cursor, moved, reference }, marks, ends] = [textOf(question), state(question), marksOf(question) ?? [], []];
      const put = (name, stretch) => ranges.get(name).push(...text.views.map((view) => text.range(stretch, view)).filter(Boolean));
      const placed = (some) => some.filter(({ start }) => start !== null).sort((a, b) => a.start - b.start);
      for (const mark of placed(marks)) {
        const layer = LAYERS.find((layer) => !(ends[layer] > mark.start)) ?? LAYERS.at(-1);
        ends[layer] = mark.end;
        const heavy = labels(question, "severity").length > 1 && mark.severity === labels(question, "severity").at(-1).value;
        put(mark === marks[open] ? "open" : `${heavy ? "heavy" : "light"}${layer}`, text.stretch(mark));
      }
      for (const mark of placed(reference ?? [])) put("reference", text.stretch(mark));
      if (moved) put("cursor", spanning(...cursor));
    }
    for (const [name, own] of ranges) CSS.highlights?.set(`mark-${name}`, new Highlight(...own));
  }

  const tinted = (name, colour) => `${LAYERS.map((layer) => `::highlight(mark-${name}${layer})`)} { background: rgb(${colour} / 30%); }`;

  Widgets.register("spans", {
    ...Widgets.plain,
    cue: "Drag over words, or ← → and Shift · N no errors · Backspace removes a mark",
    nearMiss: "Right by overlap with the reference",
    // A mark that still lacks a label is no answer, but it is kept with the draft.
    value: (question) => (marksOf(question)?.some((mark) => lacking(question, mark).length) ? null : marksOf(question)),
    gather: ([question]) => marksOf(question),
    put(question, given) {
      field(question).value = Array.isArray(given) ? JSON.stringify(given) : "";
      states.delete(question);
    },
    points: () => null,
    // Only calibration asks, for its reference, which is then underlined in the text too.
    word(question, reference) {
      state(question).reference = reference;
      paint();
      const underlined = reference.some(({ start }) => start !== null) ? ", underlined in the text" : "";
      return reference.map((mark) => described(question, mark)).join("; ") + underlined || "no marks";
    },
    draw,
    press,
    style: `
      ${tinted("light", "240 170 0")}
      ${tinted("heavy", "240 50 50")}
      ::highlight(mark-open) { background: rgb(90 110 255 / 35%); text-decoration: underline 2px; }
      ::highlight(mark-reference) { text-decoration: underline 3px rgb(25 160 85); }
      ::highlight(mark-cursor) { background: rgb(59 79 208); color: white; }
      .question.marking { grid-template-columns: minmax(0, 1fr); gap: .35rem; padding-block: .3rem .45rem; }
      .marking :is(p, ol) { margin: 0; padding: 0; }
      .marking ol:empty, .marking:not(.current) .labelling, .marking .for-touch { display: none; }
      .marking button { min-width: 1.6rem; padding: .17rem .5rem; border-color: var(--edge); border-radius: 6px; box-shadow: none; font-size: .86rem; font-weight: 500; }
      .marking button:disabled { opacity: 1; cursor: default; }
      .marking button[aria-pressed="true"] { border-color: var(--accent); background: var(--accent); color: var(--on-accent); }
      .marking .actions { gap: .25rem; }
      .marking .own-text { padding: .5rem .7rem; border-radius: 8px; background: var(--sunken); line-height: 1.6; }
      .marking li { display: flex; align-items: start; gap: .25rem; margin-bottom: .2rem; }
      .marking li button { border-color: var(--line); }
      .marking .mark { flex: 1; text-align: start; overflow-wrap: anywhere; }
      .marking .mark[aria-expanded="true"] { border-color: var(--accent); }
      .marking small:not(.error) { color: var(--muted); font-size: .8rem; }
      .labelling { display: grid; gap: .3rem; padding: .5rem .6rem; border: 1px solid var(--accent); border-radius: 8px; background: var(--surface); overflow-wrap: anywhere; }
      .labelling .labels { display: grid; grid-template-columns: fit-content(30%) minmax(0, 1fr); align-items: baseline; gap: .25rem .5rem; }
      .labelling .ends { justify-content: space-between; padding-top: .35rem; border-top: 1px solid var(--line); }
      .asking .labelling { position: fixed; inset: auto 0 calc(var(--dock) + .4rem); max-width: 46rem; max-height: 50dvh; margin-inline: auto; overflow-y: auto; box-shadow: 0 0 30px rgb(10 12 20 / 30%); }
      .asking:has(.current .labelling:not([hidden])) { z-index: 5; container-type: normal; }
      @media (hover: none) and (pointer: coarse) { .marking .for-touch { display: block; } }
      @media (max-width: 56rem) {
        .marking button { min-width: 2.2rem; padding-block: .45rem; }
        .workspace .labelling { position: fixed; inset: auto .3rem .3rem; z-index: 4; max-height: 50dvh; overflow-y: auto; overscroll-behavior: contain; box-shadow: 0 0 30px rgb(10 12 20 / 30%); }
        .workspace:has(.current .labelling:not([hidden])) { padding-bottom: 50dvh; }
      }
      @media (forced-colors: active) { .marking button[aria-pressed="true"] { outline: 2px solid Highlight; } }`,
  });

  return { add, all, amend, bringIntoView, change, close, described, label, labelled, lacking, locked, marksOf, moveEdge, paint, questions, quote, remove, reopen, say, show, spanning, state, states, textOf };
})();
