// What a provider meant by an error, however it said so: by a status, in a header, inside a stream, on a
// WebSocket, or only in Pi's text. The text can quote the session, so only a cause and a time leave Pi.

import { type AssistantMessage, isContextOverflow } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { guarded, listen } from "../common/guard.ts";
import { field, name, text } from "../common/values.ts";

/** Pi's text for an error on Codex's WebSocket has neither the status nor the time. Only the frame does. */
const TELLS_ONLY_IN_FRAMES = "openai-codex-responses";
const LONGEST_LIMIT_S = 366 * 24 * 3600;

/** Failures of Pi's own, which outrank the status of whatever it asked on the way. */
const OWN_CAUSES: [RegExp, string][] = [
  [/^OAuth refresh failed/, "login"],
  [/^(No API key|No credentials|Could not load credentials)/i, "no key"],
];

/** For an error with no status of its own. The first match counts, and its group is the status. */
const CAUSES_IN_TEXT: [RegExp, string?][] = [
  [/^([45]\d\d)\b/],
  [/ API error \(([45]\d\d)\)/],
  // Google's body, which is JSON inside JSON.
  [/"code\\*":\s*([45]\d\d)\b/],
  [/overloaded_error/, "529"],
  [/rate.?limit|usage.?limit|usage_not_included|quota|too many requests|slow_down/i, "429"],
  [/^Throttling error|resource.?(has been )?exhausted|^Server requested \d+s/i, "429"],
  [/overloaded|at capacity|high demand|server_busy|(service|usage|user).{0,16}unavailable/i, "503"],
  [/server.?error|internal.?error|"api_error"|^Model stream error/i, "500"],
  [/authentication_error|invalid_api_key|^(UnrecognizedClient|ExpiredToken)Exception/, "401"],
  [/permission_error|^AccessDeniedException/, "403"],
  [/not_found_error|^ResourceNotFoundException/, "404"],
  [/invalid_request_error|invalid_prompt|^Validation error/, "400"],
  [/connection|network|fetch failed|socket|terminated|timed? ?out|ended (without|before)/i, "network"],
  [/ECONN|ENOTFOUND|EAI_AGAIN|EPIPE|stream (ended|disconnected)/i, "network"],
];

const SPAN_IN_TEXT =
  /(?:(?:try again|retry|resets) (?:in|after) ~?|retryDelay[\\":\s]+|Server requested )((?:[\d.]+ ?[a-z]+ ?){1,3})/i;
const UNIT_S: Record<string, number> = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400 };

type Headers = Record<string, string | undefined>;

/** Remembers what the provider has said of the request that is under way. */
export class Failures {
  private status?: number;
  private headers: Headers = {};
  private frame: unknown;

  constructor(pi: ExtensionAPI) {
    let hearsFrames = false;
    const hearFramesIfNeeded = (ctx: ExtensionContext): void => {
      if (hearsFrames || ctx.model?.api !== TELLS_ONLY_IN_FRAMES) return;
      hearsFrames = true;
      listen(pi, "provider_stream_event", ({ data }) => {
        const type = field(data, "type");
        if (type === "error" || type === "response.failed") this.frame = field(data, "response") ?? data;
      });
    };
    // Pi also asks the provider between turns, to compact and to keep a cache warm.
    listen(pi, "turn_start", (_event, ctx) => {
      [this.status, this.headers, this.frame] = [undefined, {}, undefined];
      hearFramesIfNeeded(ctx);
    });
    listen(pi, "after_provider_response", ({ status, headers }) => {
      [this.status, this.headers] = status >= 400 ? [status, headers] : [undefined, {}];
    });
  }

  /** An error that matches nothing has no cause. */
  describe(message: AssistantMessage): object {
    const code = text(field(this.frame, "error", "code") ?? field(this.frame, "error", "type")) ?? "";
    const said = `${text(message.errorMessage) ?? ""} ${code}`;
    const status = field(this.frame, "status_code") ?? field(this.frame, "status") ?? this.status;
    const isTooLong = guarded("overflow", () => isContextOverflow(message));
    const cause =
      OWN_CAUSES.find(([pattern]) => pattern.test(said))?.[1] ??
      (isTooLong ? "too long" : undefined) ??
      (/^[45]\d\d$/.test(String(status)) ? String(status) : causeInText(said));
    const spans = [spanInFrame(this.frame), ...spansInHeaders(this.headers), spanInText(said)];
    const span = spans.find((seconds) => seconds >= 0 && seconds <= LONGEST_LIMIT_S);
    return { cause, provider: name(message.provider), lasts_s: span === undefined ? span : Math.ceil(span) };
  }
}

function causeInText(said: string): string | undefined {
  for (const [pattern, cause] of CAUSES_IN_TEXT) {
    const found = pattern.exec(said);
    if (found) return cause ?? found[1];
  }
  return undefined;
}

// Each of these gives seconds from now, or NaN.

function spanInFrame(frame: unknown): number {
  const seconds = field(frame, "error", "resets_in_seconds");
  return typeof seconds === "number" ? seconds : until(1000 * number(field(frame, "error", "resets_at")));
}

function spansInHeaders(headers: Headers): number[] {
  // A ChatGPT plan has a short and a long window, and is back when all that are full have been reset.
  const fullWindows = ["primary", "secondary"]
    .filter((window) => !(number(headers[`x-codex-${window}-used-percent`]) < 100))
    .map((window) => number(headers[`x-codex-${window}-reset-after-seconds`]));
  return [
    number(headers["retry-after-ms"]) / 1000,
    number(headers["retry-after"]),
    until(Date.parse(headers["retry-after"] ?? "")),
    ...fullWindows.reverse(),
  ];
}

function spanInText(said: string): number {
  const parts = [...(SPAN_IN_TEXT.exec(said)?.[1] ?? "").matchAll(/([\d.]+) ?(ms|[smhd])/g)];
  const spans = parts.map(([, count, unit]) => number(count) * (UNIT_S[unit ?? ""] ?? Number.NaN));
  return spans.length > 0 ? spans.reduce((sum, span) => sum + span) : Number.NaN;
}

function until(unixMs: number): number {
  return (unixMs - Date.now()) / 1000;
}

function number(value: unknown): number {
  return value === "" || value === null ? Number.NaN : Number(value);
}
