// Marking with the keyboard: a cursor that goes by words, lines and turns.
"use strict";

(() => {
  const { add, all, bringIntoView, close, lacking, locked, marksOf, moveEdge, paint, questions, quote, remove, say, show, spanning, state, states, textOf } = Marks;

  function moveCursor(question, key, extend) {
    const [text, { cursor }] = [textOf(question), state(question)];
    const from = cursor && text.range(cursor[1]) && cursor[1];
    const by = { ArrowDown: 1, ArrowUp: -1 }[key];
    const step = direction(text, key, from);
    const word = !from ? text.next("word", 0, 1) : by ? text.nextLine(from, by) : text.next("word", from[step > 0 ? 1 : 0], step);
    if (!word) return false;
    show(question, { cursor: [extend && from ? cursor[0] : word, word], moved: true });
    say(question, text.text.slice(...spanning(...state(question).cursor)));
    bringIntoView(question);
    return true;
  }

  // The cursor takes in a whole turn or call.
  function moveByStep(question, by) {
    const [text, at] = [textOf(question), state(question).cursor?.[1][0] ?? -1];
    const steps = all(text.view?.root ?? question, "[data-step]");
    const step = (by > 0 ? steps : steps.reverse()).find((each) => (text.step(each)[0] - at) * by > 0);
    if (step) {
      show(question, { cursor: [text.step(step), text.step(step)], moved: true });
      say(question, quote(question, text.offsets(text.step(step))));
      bringIntoView(question);
    }
    return steps.length > 0;
  }

  // In Arabic or Hebrew the left arrow leads on.
  function direction(text, key, stretch) {
    const near = stretch && text.range(stretch)?.startContainer.parentNode;
    return (key === "ArrowRight") === (!near || getComputedStyle(near.closest("[dir=auto], pre")).direction === "ltr") ? 1 : -1;
  }

  // Whether the key was for the marks. Arrows and the like come here before the page's own keys.
  function steer(question, { key, shiftKey, ctrlKey, altKey, metaKey, repeat, target }) {
    const [{ open, cursor, moved }, marks] = [state(question), marksOf(question)];
    const mark = marks?.[open];
    if (key === "ArrowLeft" || key === "ArrowRight") {
      if (!mark) return !ctrlKey && !altKey && !metaKey && (moveCursor(question, key, shiftKey), true);
      const by = direction(textOf(question), key, mark.start !== null && textOf(question).stretch(mark));
      moveEdge(question, +shiftKey, by, ctrlKey || altKey ? "grapheme" : "word");
    } else if (ctrlKey || altKey || metaKey) return false;
    else if ((key === "ArrowUp" || key === "ArrowDown") && moved) return moveCursor(question, key, shiftKey);
    else if ((key === "PageUp" || key === "PageDown") && !mark) return moveByStep(question, key === "PageUp" ? -1 : 1);
    else if (key === "Escape" && (mark || moved)) mark ? close(question) : show(question, {});
    else if (key === "Enter" && target === question && mark && !lacking(question, mark).length) close(question);
    else if (key === "Enter" && target === question && !mark && moved) add(question, spanning(...cursor));
    else if (key === "Backspace" && marks?.length) repeat || remove(question, open ?? marks.length - 1);
    else return false;
    return true;
  }

  document.addEventListener(
    "keydown",
    (event) => {
      const question = event.target.closest(".question.marking");
      if (!question || locked(question) || !steer(question, event)) return;
      event.preventDefault();
      // The page has no use for these two, but must learn that a number which was being typed has ended.
      if (!/Left|Right/.test(event.key)) event.stopPropagation();
    },
    true,
  );

  document.addEventListener("focusin", ({ target }) => {
    const left = target.closest(".question") && questions().find((question) => state(question).cursor && !question.contains(target));
    if (left) states.set(left, { open: state(left).open }), paint();
  });
})();
