import { useEffect, useRef, useState } from "react";
import { isInstalled, isIos } from "../../../device/install.ts";

/** The part of the Web Speech API that we use. */
interface Recognition {
  lang: string;
  interimResults: boolean;
  onresult: ((event: { results: ArrayLike<ArrayLike<{ transcript: string }>> }) => void) | null;
  onerror: ((event: { error: string }) => void) | null;
  onend: (() => void) | null;
  start(): void;
  stop(): void;
  abort(): void;
}
type Engines = Partial<Record<"SpeechRecognition" | "webkitSpeechRecognition", new () => Recognition>>;

const FAULTS: Record<string, string> = {
  "not-allowed": "The microphone is blocked. Allow it in this site's settings.",
  "audio-capture": "No microphone was found.",
  network: "The browser's speech service cannot be reached. Try your keyboard's microphone key.",
};
const OTHER_FAULT = "Dictation did not work in this browser. Try your keyboard's microphone key.";

export interface Dictation {
  listening: boolean;
  start: () => void;
  /** Keeps the words that are still on their way. */
  finish: () => void;
  /** Nothing more is written. */
  cancel: () => void;
}

/** Writes what is said after the draft. Undefined where the browser cannot; it gives no microphone to plain HTTP. */
export function useDictation(
  draft: string,
  write: (draft: string) => void,
  fail: (why: string) => void,
): Dictation | undefined {
  const [listening, setListening] = useState(false);
  const current = useRef<{ recognition: Recognition; goesOn: boolean }>(undefined);
  const { SpeechRecognition, webkitSpeechRecognition } = window as Engines;
  const Engine = SpeechRecognition ?? webkitSpeechRecognition;

  function cancel(): void {
    const recognition = current.current?.recognition;
    current.current = undefined;
    recognition?.abort();
    setListening(false);
  }
  useEffect(() => cancel, []);
  // An app on an iPhone's home screen has the engine, but it never hears anything.
  if (!Engine || !isSecureContext || (isIos() && isInstalled())) return undefined;

  // One phrase at a time: Chrome on Android has no continuous mode that works.
  const listen = (before: string): void => {
    const recognition = Object.assign(new Engine(), { lang: navigator.language, interimResults: true });
    const phrase = { recognition, goesOn: true };
    current.current = phrase;
    let text = before;
    recognition.onresult = ({ results }) => {
      if (current.current !== phrase) return;
      const heard = Array.from(results, (result) => result[0]?.transcript ?? "").join("");
      text = before + (/\S$/.test(before) ? " " : "") + heard.trim();
      write(text);
    };
    recognition.onerror = ({ error }) => {
      phrase.goesOn = false;
      if (error !== "no-speech" && error !== "aborted") fail(FAULTS[error] ?? OTHER_FAULT);
    };
    recognition.onend = () => {
      if (current.current !== phrase) return;
      if (phrase.goesOn && text !== before) listen(text);
      else cancel();
    };
    recognition.start();
    setListening(true);
  };

  function finish(): void {
    if (current.current) current.current.goesOn = false;
    current.current?.recognition.stop();
    setListening(false);
  }

  function start(): void {
    cancel();
    listen(draft);
  }
  return { listening, start, finish, cancel };
}
