// When an example's output is edited in the rubric's editor, its marks stay on their words.
"use strict";

(() => {
  const { all, change, marksOf, textOf } = Marks;

  document.addEventListener("input", ({ target }) => {
    if (!target.matches("[name^='example.output']")) return;
    for (const question of all(target.closest(".example-form"), ".question.marking")) {
      const [before, after] = [[...question.querySelector(".own-text").textContent], [...textOf(question).text]];
      let [head, tail] = [0, 0];
      while (head < Math.min(before.length, after.length) && before[head] === after[head]) head++;
      while (head + tail < Math.min(before.length, after.length) && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
      const [edited, grown] = [before.length - tail, after.length - before.length];
      const moved = ({ start, end }) => ({
        start: start >= edited ? start + grown : Math.min(start, head),
        end: end <= head ? end : Math.max(end, edited) + grown,
      });
      const marks = marksOf(question);
      const kept = marks?.map((mark) => (mark.start === null ? mark : { ...mark, ...moved(mark) })).filter(({ start, end }) => start === null || start < end);
      change(question, kept?.length || !marks?.length ? kept : null);
    }
  });
})();
