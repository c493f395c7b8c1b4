//! Each way in which a provider fails, through Pi's real adapter for it. The shapes follow public reports.

use rig::pi::Build;
use rig::world::wait_until;
use serde_json::{Value, json};

use crate::runs::{change_json, with_pi_that_never_retries};
use crate::sending::wait_for_channel;
use crate::*;

const CODEX: &str = "openai-codex-responses";
const BEDROCK: &str = "bedrock-converse-stream";
/// The oldest Pi lacks this one.
const INTERACTIONS: &str = "google-interactions";
const APIS: [&str; 11] = [
    "openai-completions",
    "openai-responses",
    "azure-openai-responses",
    "anthropic-messages",
    "mistral-conversations",
    "google-generative-ai",
    "google-vertex",
    "pi-messages",
    INTERACTIONS,
    BEDROCK,
    CODEX,
];

/// What the provider sends, and what is then known on the pinned Pi and on the oldest: a cause, and any seconds.
struct Case(Value, &'static str, &'static str);

fn http(api: &str, status: u16, headers: Value, body: Value) -> Value {
    json!({ "api": api, "status": status, "headers": headers, "body": body })
}

fn in_stream(api: &str, event: Value) -> Value {
    let name = event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
    http(api, 200, json!({}), json!(format!("{name}data: {event}\n\n")))
}

fn by_status(api: &str) -> Vec<Case> {
    let failure = |status: u16, exception: &str, mut headers: Value| {
        headers["x-amzn-errortype"] = json!(exception);
        http(
            api,
            status,
            headers,
            json!({ "message": "SECRET", "error": { "code": status, "message": "SECRET" } }),
        )
    };
    let hears_headers = !matches!(api, "google-generative-ai" | "google-vertex");
    vec![
        Case(failure(401, "UnrecognizedClientException", json!({})), "401", "401"),
        Case(failure(503, "ServiceUnavailableException", json!({})), "503", "503"),
        Case(
            failure(429, "ThrottlingException", json!({ "retry-after": "600" })),
            if hears_headers { "429 600" } else { "429" },
            if matches!(api, CODEX | BEDROCK | "mistral-conversations" | "pi-messages") {
                "429 600"
            } else {
                "429"
            },
        ),
        Case(json!({ "api": api, "drops": true }), "network", "network"),
    ]
}

fn particular() -> Vec<Case> {
    let plan = json!({ "type": "usage_limit_reached", "message": "The usage limit has been reached", "resets_in_seconds": 7200 });
    let frame = json!({ "api": CODEX, "frame": { "type": "error", "status_code": 429, "error": plan } });
    let window =
        json!({ "x-codex-primary-used-percent": "100", "x-codex-primary-reset-after-seconds": "7200" });
    let anthropic =
        |kind: &str, message: &str| json!({ "type": "error", "error": { "type": kind, "message": message } });
    let responses = |code: &str, message: &str| json!({ "type": "response.failed", "response": { "status": "failed", "error": { "code": code, "message": message } } });
    let delay = json!([{ "@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "600s" }]);
    let google = json!({ "error": { "code": 429, "message": "Quota.", "status": "RESOURCE_EXHAUSTED", "details": delay } });
    let too_long = anthropic("invalid_request_error", "prompt is too long: 213462 tokens > 200000 maximum");
    let in_40_s = "Rate limit reached. Please try again in 39.2s.";
    let gateway = json!({ "type": "error", "reason": "error", "errorMessage": "429 Slow down", "usage": { "input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 0, "cost": { "total": 0 } } });
    vec![
        Case(frame, "429 7200", "429"),
        Case(http(CODEX, 429, window, json!({ "error": plan })), "429 7200", "429 7200"),
        Case(in_stream(CODEX, responses("server_error", "SECRET")), "500", "none"),
        Case(in_stream("anthropic-messages", anthropic("overloaded_error", "Overloaded")), "529", "529"),
        Case(in_stream("anthropic-messages", anthropic("rate_limit_error", "SECRET")), "429", "429"),
        Case(
            http("anthropic-messages", 529, json!({}), anthropic("overloaded_error", "Overloaded")),
            "529",
            "529",
        ),
        Case(http("anthropic-messages", 400, json!({}), too_long), "too long", "too long"),
        Case(in_stream("openai-responses", responses("rate_limit_exceeded", in_40_s)), "429 40", "429 40"),
        Case(in_stream("openai-responses", responses("server_error", "SECRET")), "500", "500"),
        Case(
            in_stream("azure-openai-responses", responses("rate_limit_exceeded", in_40_s)),
            "429 40",
            "429 40",
        ),
        Case(in_stream("openai-completions", json!({ "error": { "message": in_40_s } })), "429 40", "429 40"),
        Case(in_stream("openai-completions", json!({ "error": { "message": "SECRET" } })), "none", "none"),
        Case(in_stream("mistral-conversations", json!({ "choices": [] })), "network", "network"),
        Case(http("google-generative-ai", 429, json!({}), google.clone()), "429 600", "429 600"),
        Case(http("google-vertex", 429, json!({}), google), "429 600", "429 600"),
        Case(
            in_stream(
                INTERACTIONS,
                json!({ "event_type": "error", "error": { "message": "The model is overloaded." } }),
            ),
            "503",
            "",
        ),
        Case(in_stream("pi-messages", gateway), "429", "429"),
        Case(json!({ "api": "subscription" }), "login", "login"),
    ]
}

fn each_failure_has_its_cause_and_its_time(build: Build) {
    let (world, _model) = with_pi_that_never_retries();
    build.install(&world);
    let apis: Vec<&str> =
        APIS.into_iter().filter(|api| build == Build::Pinned || *api != INTERACTIONS).collect();
    change_json(&world, SETTINGS, |settings| settings["compaction"]["enabled"] = json!(false));
    let login = json!({ "type": "oauth", "access": "a", "refresh": "r", "expires": 1 });
    world.write(".pi/agent/auth.json", json!({ "on-subscription": login }).to_string());
    let extension = world.write("providers.ts", include_str!("../rig/providers.ts"));
    let aws =
        "AWS_BEDROCK_SKIP_AUTH=1 AWS_BEDROCK_FORCE_HTTP1=1 AWS_EC2_METADATA_DISABLED=true AWS_MAX_ATTEMPTS=1";
    let pane = world.pane("project");
    pane.start_pi(&format!("PROVIDER_APIS='{}' {aws} pi -e '{}'", apis.join(" "), extension.display()));
    wait_for_channel(&pane);

    // Once its WebSocket has failed, Codex keeps to HTTP for the rest of the session.
    let cases = particular().into_iter().chain(apis.iter().flat_map(|api| by_status(api)));
    let mut wrong = Vec::new();
    for Case(sent, on_pinned, on_oldest) in cases {
        let expected = if build == Build::Pinned { on_pinned } else { on_oldest };
        if expected.is_empty() {
            continue;
        }
        let told = world.gentle(&["send", &pane.id, &sent.to_string(), "--wait", "--json"]).json();
        assert_eq!(told["outcome"], "failed", "{sent}: {told}\n{}", pane.screen());
        let agent = || world.gentle(&["board", "--json"]).json()["agents"][0].take();
        let agent = wait_until("the failure", agent, |it| it["needs"] == "failure" && it["since"].is_u64());
        let lasts = agent["retry_at"]
            .as_u64()
            .map(|at| format!(" {}", (at - agent["since"].as_u64().unwrap()) / 1000));
        let known = format!("{}{}", told["cause"].as_str().unwrap_or("none"), lasts.unwrap_or_default());
        if known != expected {
            wrong.push(format!("{known}, not {expected}: {sent}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(world.sh("grep -rl SECRET .local/state || true"), "");
}

#[test]
fn each_providers_failures_have_their_cause_and_their_time() {
    each_failure_has_its_cause_and_its_time(Build::Pinned);
}

#[test]
fn on_the_oldest_pi_they_have_their_cause_and_some_their_time() {
    each_failure_has_its_cause_and_its_time(Build::Older("0.84.4"));
}
