// Where the words of a text stand on the page, whether it is shown raw or formatted.
"use strict";

// A text and the elements that show it. A stretch is [from, to] in UTF-16 units of the text; answers count code points.
class MarkedText {
  constructor(text, raw, formatted) {
    this.text = text;
    this.astral = [...text.matchAll(/[\u{10000}-\u{10ffff}]/gu)].map(({ index }) => index);
    for (const unit of ["word", "grapheme"]) this[unit] = new Intl.Segmenter(undefined, { granularity: unit }).segment(text);
    this.views = text ? [{ root: raw, pieces: [{ node: raw.firstChild, offset: 0, from: 0, to: text.length }] }] : [];
    const pieces = formatted && MarkedText.aligned(formatted, text.replaceAll("\0", "\ufffd"));
    if (formatted) this.views.push({ root: formatted, pieces, formulas: pieces.filter(({ whole }) => whole) });
  }

  // Formatting drops only signs and white space, and a list's numbers become attributes. The match runs from the end,
  // since Markdown's signs stand before the content that could be taken for them, as in "- -5".
  static aligned(root, text) {
    // A formula is one piece, with its source. Coloured code is matched by the line, as its spans are too short to be sure.
    const [blocks, pieces] = [new Map(), []];
    const worded = ({ nodeName }) => (nodeName === "SUMMARY" ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT);
    for (const walk = document.createTreeWalker(root, NodeFilter.SHOW_ALL, worded); walk.nextNode(); ) {
      const node = walk.currentNode;
      const block = node.parentNode.closest(".formula, pre") ?? node;
      if (!blocks.has(block)) blocks.set(block, []);
      if (node.data) blocks.get(block).push(node);
    }
    let limit = text.length;
    function take(words, skipsNoLetter) {
      const from = text.lastIndexOf(words, limit - words.length);
      if (from < 0 || (skipsNoLetter && /[\p{L}\p{N}]/u.test(text.slice(from + words.length, limit)))) return [];
      limit = from;
      return [{ from, to: from + words.length }];
    }
    const backwards = (words, pattern) => [...words.matchAll(pattern)].reverse();
    // Where in the text the words stand, from the last, each stretch with its place `at` among them.
    const matched = (words) =>
      backwards(words, /\S(?:.*\S)?/g).flatMap((line) => {
        const placed = (run, at, strictly) => take(run, strictly).map((stretch) => ({ ...stretch, at }));
        const whole = placed(line[0], line.index, true);
        return whole.length ? whole : backwards(line[0], /\S+/g).flatMap((run) => placed(run[0], line.index + run.index));
      });
    for (const [block, nodes] of [...blocks].reverse()) {
      if (block.matches?.("li[value]")) take(block.getAttribute("value"));
      if (block.matches?.(".formula")) {
        const lines = matched(block.dataset.source);
        if (lines.length) pieces.push({ node: block, whole: true, from: lines.at(-1).from, to: lines[0].to });
        continue;
      }
      const words = nodes.map((node) => node.data).join("");
      let [node, begins] = [null, words.length];
      for (const { from, to, at } of matched(words)) {
        for (let end = at + to - from; end > at; end = Math.max(at, begins)) {
          while (begins >= end) begins -= (node = nodes.pop()).length;
          const start = Math.max(at, begins);
          pieces.push({ node, offset: start - begins, from: from + start - at, to: from + end - at });
        }
      }
    }
    return pieces.reverse();
  }

  static fold({ startContainer }) {
    return startContainer.parentNode.closest(".prose details:not([open])");
  }

  get view() {
    return this.views.find(({ root }) => root.offsetParent);
  }

  stretch({ start, end }) {
    return [start, end].map((point) => point + this.astral.filter((unit, before) => unit - before < point).length);
  }

  offsets(stretch) {
    const [start, end] = stretch.map((unit) => unit - this.astral.filter((at) => at < unit).length);
    return { start, end };
  }

  // Null where the view shows none of it.
  range([from, to], view = this.view) {
    const within = view?.pieces.filter((piece) => piece.from < to && piece.to > from) ?? [];
    if (!within.length) return null;
    const [first, last, range] = [within[0], within.at(-1), new Range()];
    range.setStart(first.node, first.whole ? 0 : first.offset + Math.max(0, from - first.from));
    range.setEnd(last.node, last.whole ? last.node.childNodes.length : last.offset + Math.min(to, last.to) - last.from);
    return range;
  }

  // What a selection covers of this text: whole characters, and white space at its ends only if that is all.
  selected(range) {
    const covered = this.view.pieces.flatMap(({ node, offset, whole, from, to }) => {
      if (whole) return MarkedText.reaches(range, node) ? [from, to] : [];
      const start = node === range.startContainer ? Math.max(from, from + range.startOffset - offset) : from;
      const end = node === range.endContainer ? Math.min(to, from + range.endOffset - offset) : to;
      return start < end && range.intersectsNode(node) ? [start, end] : [];
    });
    if (!covered.length) return null;
    let [from, to] = [covered[0], covered.at(-1)];
    const words = this.text.slice(from, to);
    if (words.trim()) [from, to] = [to - words.trimStart().length, from + words.trimEnd().length];
    return [this.segment("grapheme", from)[0], this.segment("grapheme", to - 1)[1]];
  }

  // A selection that only touches a formula's edge holds none of it.
  static reaches(range, formula) {
    const inside = new Range();
    inside.selectNodeContents(formula);
    if (formula.contains(range.startContainer)) inside.setStart(range.startContainer, range.startOffset);
    if (formula.contains(range.endContainer)) inside.setEnd(range.endContainer, range.endOffset);
    return range.intersectsNode(formula) && inside.toString() !== "";
  }

  // A typeset formula counts as one word, and as one character.
  segment(unit, at) {
    const formula = this.view?.formulas?.find(({ from, to }) => from <= at && at < to);
    if (formula) return [formula.from, formula.to];
    const part = this[unit].containing(at);
    return part ? [part.index, part.index + part.segment.length] : null;
  }

  // Of a conversation's turn or call, with what is folded away.
  step(element) {
    const own = this.view.pieces.filter(({ node }) => element.contains(node));
    return [own[0].from, own.at(-1).to];
  }

  // The next word or character in sight that is not blank, looking from `at` in a direction.
  next(unit, at, by) {
    for (let part; (part = this.segment(unit, by > 0 ? at : at - 1)); at = part[by > 0 ? 1 : 0]) {
      if (this.text.slice(...part).trim() && this.range(part) && !MarkedText.fold(this.range(part))) return part;
    }
    return null;
  }

  // The word on the next line that is nearest below or above this one.
  nextLine(word, by) {
    const box = (part) => this.range(part).getBoundingClientRect();
    const sameLine = (a, b) => Math.abs(box(a).top - box(b).top) < box(a).height / 2;
    const away = (part) => Math.abs(box(part).left - box(word).left);
    let best = null;
    for (let part = word; (part = this.next("word", part[by > 0 ? 1 : 0], by)) && (!best || sameLine(best, part)); ) {
      if (!sameLine(word, part) && (!best || away(part) < away(best))) best = part;
    }
    return best;
  }

  wordAt(x, y) {
    const formula = this.view.formulas?.find(({ node }) => node.contains(document.elementFromPoint(x, y)));
    if (formula) return [formula.from, formula.to];
    const caret = document.caretPositionFromPoint?.(x, y) ?? document.caretRangeFromPoint(x, y);
    const [node, offset] = [caret?.offsetNode ?? caret?.startContainer, caret?.offset ?? caret?.startOffset];
    const piece = this.view.pieces.findLast((piece) => piece.node === node && piece.offset <= offset);
    const at = piece && piece.from + offset - piece.offset;
    const near = piece ? [this.next("word", at, 1), this.next("word", at, -1)].filter(Boolean) : [];
    const within = (slack) => (word) =>
      [...this.range(word).getClientRects()].some((box) => x > box.left - slack && x < box.right + slack && y > box.top - slack && y < box.bottom + slack);
    return near.find(within(0)) ?? near.find(within(8)) ?? null;
  }
}
