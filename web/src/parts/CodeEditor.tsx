// CodeMirror, for notes and for statements.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { type EditorState, type Extension, Prec } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";

/** A message about a line, or about the word at a column of it. Both count from 1. */
export interface Mark {
  line: number;
  column?: number;
  message: string;
  isError: boolean;
}

const look = [
  EditorView.theme({
    "&": { height: "100%", minHeight: "inherit", fontSize: "14px" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6", flexGrow: "1" },
    ".cm-content": { padding: "10px 4px", caretColor: "var(--ink)" },
    ".cm-gutters": { background: "none", border: "none", color: "var(--faint)" },
    ".cm-lineNumbers .cm-gutterElement": { padding: "0 6px 0 12px" },
    ".cm-tooltip": { background: "var(--surface)", border: "1px solid var(--line)" },
    ".cm-tooltip-autocomplete ul li[aria-selected]": {
      background: "var(--accent)",
      color: "var(--on-accent)",
    },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.heading], color: "var(--accent)", fontWeight: "600" },
      { tag: [tags.string, tags.monospace], color: "var(--warning)" },
      { tag: [tags.atom, tags.number, tags.link, tags.url], color: "var(--blue)" },
      { tag: [tags.comment, tags.processingInstruction], color: "var(--muted)" },
      { tag: tags.strong, fontWeight: "600" },
      { tag: tags.emphasis, fontStyle: "italic" },
    ]),
  ),
];

function diagnostic(state: EditorState, mark: Mark): Diagnostic {
  const line = state.doc.line(Math.min(Math.max(mark.line, 1), state.doc.lines));
  // The server counts characters, and JavaScript counts halves of some.
  const before = [...line.text].slice(0, (mark.column ?? 1) - 1).join("");
  const from = line.from + before.length;
  const to = mark.column ? (state.wordAt(from)?.to ?? from) : line.to;
  return { from, to, message: mark.message, severity: mark.isError ? "error" : "warning" };
}

export function CodeEditor(props: {
  label: string;
  text: string;
  marks: Mark[];
  /** Read once. */
  extensions: Extension;
  onChange: (text: string) => void;
  /** Called on Ctrl-Enter and Ctrl-S. */
  onSubmit: () => void;
}) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | null>(null);
  const latest = useRef(props);
  const typed = useRef(props.text);
  latest.current = props;

  useLayoutEffect(() => {
    const { text, label, extensions } = latest.current;
    const run = () => {
      latest.current.onSubmit();
      return true;
    };
    const editor = new EditorView({
      doc: text,
      // In a shadow root, CodeMirror styles itself in a way that the page's policy allows.
      parent: host.current?.attachShadow({ mode: "open" }),
      extensions: [
        Prec.highest(keymap.of(["Mod-Enter", "Mod-s"].map((key) => ({ key, run })))),
        extensions,
        look,
        history(),
        lineNumbers(),
        highlightSpecialChars(),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": label }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (!docChanged) return;
          typed.current = state.doc.toString();
          latest.current.onChange(typed.current);
        }),
      ],
    });
    view.current = editor;
    editor.focus();
    return () => editor.destroy();
  }, []);

  useLayoutEffect(() => {
    const editor = view.current;
    if (editor && props.text !== typed.current) {
      editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: props.text } });
    }
  }, [props.text]);

  useEffect(() => {
    const editor = view.current;
    const found = editor && props.marks.map((mark) => diagnostic(editor.state, mark));
    if (found) editor.dispatch(setDiagnostics(editor.state, found));
  }, [props.marks]);

  return <div class="code-editor" ref={host} />;
}
