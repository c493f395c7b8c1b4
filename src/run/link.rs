//! The far end of a link. It lives until its input ends, and so does whatever it was asked to do.

use std::io::{self, Stdin, Write};
use std::time::Duration;

use crate::agent::AgentKey;
use crate::agent::request::AgentRequest;
use crate::fleet::protocol::{FromRemote, MAX_LINE_BYTES, ToRemote};
use crate::fleet::teller::{AgentDiffer, BEAT_EVERY, HEARD_WITHIN};
use crate::host::daemon_control;
use crate::host::env::Env;
use crate::host::error::{CommandError, CommandResult};
use crate::host::fleet::Fleet;
use crate::sys::lines::Lines;
use crate::sys::poll::{Interest, Poller};
use crate::sys::signals::{Cue, SignalPipe};
use crate::sys::{child, clock, process};
use crate::wire::fact::PROTOCOL;
use crate::wire::json_line;
use crate::wire::server::{ServerName, SessionName};

/// The other end answers the greeting at once, but a prompt of a mebibyte may come over a slow line.
const ASKS_WITHIN: Duration = Duration::from_secs(120);

/// No command exits with this, so the near end knows that it has no result.
const CUT_SHORT_CODE: u8 = 3;

struct Input {
    stdin: Stdin,
    lines: Lines,
    poller: Poller,
}

pub fn run(env: &Env) -> CommandResult {
    tell(&FromRemote::Hello { now: clock::now().wall, protocol: PROTOCOL })?;
    let mut input = Input { stdin: io::stdin(), lines: Lines::new(MAX_LINE_BYTES), poller: Poller::new()? };
    let ends_at = clock::boot() + ASKS_WITHIN;
    loop {
        match input.next_asked()? {
            Some(ToRemote::Run { session, args, input: text }) => {
                return run_command(env, &session, &args, &text, input);
            }
            Some(_) => return watch(env, input),
            None => {}
        }
        let mut interest = Interest::default();
        interest.readable(&input.stdin);
        interest.until(Some(ends_at));
        let has_input = input.poller.wait(interest)?.has(&input.stdin);
        if clock::boot() >= ends_at || (has_input && !input.lines.fill(&input.stdin)?) {
            return Ok(());
        }
    }
}

impl Input {
    fn next_asked(&mut self) -> Result<Option<ToRemote>, CommandError> {
        let Some(line) = self.lines.next_line() else { return Ok(None) };
        let asked = line.ok().and_then(|line| serde_json::from_slice(line).ok());
        asked.map(Some).ok_or_else(|| CommandError::new("that is not understood here; update gentle-status"))
    }
}

fn tell(told: &FromRemote) -> io::Result<()> {
    io::stdout().write_all(&json_line(told))
}

fn watch(env: &Env, mut input: Input) -> CommandResult {
    let mut fleet: Fleet<u64> = Fleet::of_all_sessions(env);
    let mut teller = AgentDiffer::default();
    let mut is_settled = false;
    let mut beat_at = clock::boot() + BEAT_EVERY;
    loop {
        let now = clock::now();
        while let Some(asked) = input.next_asked()? {
            if let ToRemote::Order { id, session, pane, task } = asked {
                let agent_key = AgentKey { server: Some(ServerName::of_local(&session, &[])), pane };
                fleet.submit(now, id, AgentRequest { agent_key, task });
            }
        }
        fleet.start_requests(now);
        if !is_settled && fleet.is_settled() {
            is_settled = true;
            tell(&FromRemote::Settled)?;
        }
        if beat_at <= now.boot {
            beat_at = now.boot + BEAT_EVERY;
            tell(&FromRemote::Beat)?;
        }
        let mut interest = Interest::default();
        interest.readable(&input.stdin);
        interest.until(Some(beat_at));
        fleet.interest(&mut interest);
        let ready = input.poller.wait(interest)?;
        if ready.has(&input.stdin) && !input.lines.fill(&input.stdin)? {
            return Ok(());
        }
        for told in fleet.advance(&ready, clock::now()).into_iter().filter_map(|news| teller.tell(news)) {
            tell(&told)?;
        }
    }
}

/// A held prompt and a retry last only as long as whoever asked for them, so the end of input ends the command, and so
/// does silence if it prompts. One that only reads may wait for a caller that Ctrl+Z has stopped.
fn run_command(
    env: &Env,
    session: &SessionName,
    args: &[String],
    text: &str,
    mut input: Input,
) -> CommandResult {
    let server = env
        .session(session)
        .ok_or_else(|| CommandError::new(format!("there is no Herdr session {session}")))?;
    let ended = SignalPipe::new(Cue::ChildEnded)?;
    let mut command = daemon_control::command(&server, process::own_image());
    let mut child = command.args(args).stdin(child::as_input(text.as_bytes())?).spawn()?;
    let sends_prompts = args.first().is_some_and(|word| word == "send" || word == "retry");
    let mut heard_by = clock::boot() + HEARD_WITHIN;
    loop {
        match child.try_wait()?.map(|status| status.code()) {
            Some(Some(0)) => return Ok(()),
            Some(code) => {
                return Err(CommandError::silently().with_code(code.map_or(u8::MAX, |code| code as u8)));
            }
            None => {}
        }
        let mut interest = Interest::default();
        interest.readable(&input.stdin);
        interest.until(sends_prompts.then_some(heard_by));
        ended.interest(&mut interest);
        let ready = input.poller.wait(interest)?;
        ended.raised(&ready);
        let has_ended = ready.has(&input.stdin) && !input.lines.fill(&input.stdin)?;
        while input.lines.next_line().is_some() {
            heard_by = clock::boot() + HEARD_WITHIN;
        }
        if has_ended || (sends_prompts && heard_by <= clock::boot()) {
            child.kill()?;
            return Err(CommandError::silently().with_code(CUT_SHORT_CODE));
        }
    }
}
