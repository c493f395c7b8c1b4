//! Starting Pi in a pane, in the home and through the launcher of whoever asked for it, and giving it its first prompt.

use std::rc::Rc;
use std::time::Duration;

use crate::channel::{Prompt, PromptOptions, Refusal, TakenBy};
use crate::cmd::out::complain;
use crate::host::env::Env;
use crate::host::herdr::survey::survey;
use crate::host::state::records;
use crate::host::{channel, gentle_shell};
use crate::opener::names::{AgentName, PiArgument, Session};
use crate::opener::panel::Folder;
use crate::opener::startup::{Question, READY_WITHIN, SHELL_WITHIN, Startup, StartupError, StartupWatch};
use crate::stored::record::{Record, Writer};
use crate::sys::clock;
use crate::sys::poll::wait_for;
use crate::text::shell_word;
use crate::wire::herdr::{HerdrError, Pane, PaneId, Processes, Reply, Request};
use crate::wire::launch::Launch;

/// Several `open`s at once may each choose the same free name, and only one of them gets it.
const MAX_NAME_ATTEMPTS: usize = 32;

/// The start of one Pi. However many names are tried, Pi is started once.
pub struct Start<'a> {
    env: &'a Env,
    pane: &'a PaneId,
    session: &'a Session,
    for_pi: &'a [PiArgument],
    method: Method,
}

/// What is still to be done.
enum Method {
    /// Herdr starts and names the agent in one step, but can run only a bare `pi`.
    AskHerdr,
    TypeAndName(Launch),
    Name,
}

impl<'a> Start<'a> {
    pub fn new(env: &'a Env, pane: &'a PaneId, session: &'a Session, for_pi: &'a [PiArgument]) -> Start<'a> {
        let method = gentle_shell::callers_launch(env).map_or(Method::AskHerdr, Method::TypeAndName);
        Start { env, pane, session, for_pi, method }
    }

    pub fn under_free_name(&mut self, folder: &Folder) -> Result<AgentName, StartupError> {
        let survey = survey(self.env).map_err(StartupError::Herdr)?;
        let in_use = survey.agents(clock::now().wall).into_iter().filter_map(|agent| agent.name);
        let mut taken: Vec<String> = in_use.map(|name| name.as_str().to_owned()).collect();
        // An agent that is still starting has a name, but no state yet.
        taken.extend(survey.herdr.agents.into_iter().filter_map(|agent| agent.name));
        let mut attempts = 1;
        loop {
            let name = AgentName::derive(folder, &taken.iter().map(String::as_str).collect::<Vec<_>>());
            match self.under(&name) {
                Err(StartupError::Herdr(failure))
                    if failure.has_code("agent_name_taken") && attempts < MAX_NAME_ATTEMPTS =>
                {
                    taken.push(name.as_str().to_owned());
                    attempts += 1;
                }
                started => return started.map(|()| name),
            }
        }
    }

    pub fn under(&mut self, name: &AgentName) -> Result<(), StartupError> {
        match &self.method {
            Method::AskHerdr => return self.ask_herdr(name),
            Method::TypeAndName(launch) => self.type_command(launch, name)?,
            Method::Name => {}
        }
        self.method = Method::Name;
        self.ask(Request::NameAgent { pane: self.pane.clone(), name: name.as_str().to_owned() })
    }

    fn ask(&self, request: Request) -> Result<(), StartupError> {
        self.env.herdr.ask(request).map(drop).map_err(StartupError::Herdr)
    }

    fn ask_herdr(&self, name: &AgentName) -> Result<(), StartupError> {
        let request = Request::StartPi {
            pane: self.pane.clone(),
            name: name.as_str().to_owned(),
            args: self.session.pi_args(name, self.for_pi),
            timeout: READY_WITHIN,
        };
        let answer = wait_for(SHELL_WITHIN, || match self.env.herdr.ask(request.clone()) {
            Err(failure) if failure.has_code("agent_pane_busy") => None,
            answer => Some(answer),
        });
        answer.ok_or(StartupError::ShellStayedBusy)?.map_err(StartupError::Herdr)?;
        // On the socket, `agent.start` answers at once, before Pi has started. A Pi that is up sooner still waits out
        // Herdr's three seconds: Herdr takes the name from an agent that it has not seen idle between then and `timeout`.
        self.wait_until_ready(StartupWatch::default(), &Request::GetAgent(self.pane.clone()))
    }

    fn type_command(&self, launch: &Launch, name: &AgentName) -> Result<(), StartupError> {
        let line = launch
            .line(&self.session.pi_args(name, self.for_pi), shell_word)
            .ok_or(StartupError::HomeCannotBeTyped)?;
        wait_for(SHELL_WITHIN, || processes(self.env, self.pane).is_at_prompt().then_some(()))
            .ok_or(StartupError::ShellStayedBusy)?;
        self.ask(Request::TypeLine { pane: self.pane.clone(), line })?;
        self.wait_until_ready(StartupWatch::typed(), &Request::GetPane(self.pane.clone()))
    }

    fn wait_until_ready(&self, mut watch: StartupWatch, look: &Request) -> Result<(), StartupError> {
        let Start { env, pane, .. } = *self;
        let result = wait_for(READY_WITHIN, || {
            let agent = match env.herdr.ask_pane(look.clone()) {
                Ok(agent) => agent,
                Err(HerdrError::Refused { .. }) => return Some(Err(StartupError::Exited)),
                Err(_) => return None,
            };
            let already_told = watch.last_question();
            let (record, screen) = (live_record(env, &agent), env.herdr.screen(pane));
            match watch.observe(
                clock::boot(),
                &agent,
                record.as_deref().map(Record::latest),
                &processes(env, pane),
                &screen,
            )? {
                Startup::Ready => Some(Ok(())),
                Startup::Exited => Some(Err(StartupError::Exited)),
                Startup::Asks(question) if already_told == Some(question) => None,
                Startup::Asks(question) => {
                    let action = match question {
                        Question::Trust => "say whether you trust this folder",
                        Question::OfAnExtension => "answer an extension's question",
                    };
                    complain(&format!("Pi is waiting in pane {pane} for you to {action}."));
                    None
                }
            }
        });
        result.unwrap_or_else(|| Err(watch.timeout_error()))
    }
}

/// The record of the session that is bound to the pane, if its producer lives.
fn live_record(env: &Env, pane: &Pane) -> Option<Rc<Record>> {
    pane.session()?;
    let files = records::of_panes(&env.state, std::slice::from_ref(pane), &[]);
    let kept = files.of_pane(pane, None, Vec::new).record?;
    (kept.writer == Writer::Live).then(|| Rc::clone(&kept.record))
}

/// Empty if Herdr does not say.
pub fn processes(env: &Env, pane: &PaneId) -> Processes {
    match env.herdr.ask(Request::ProcessInfo(pane.clone())) {
        Ok(Reply::Processes(processes)) => processes,
        _ => Processes::default(),
    }
}

/// A prompt is refused while Pi is busy starting, or shows a question.
const TAKEN_WITHIN: Duration = Duration::from_secs(60);

/// Says where a run has taken it, if that is known. Only a refused prompt is sent again, because one that
/// got no answer may have arrived.
pub fn send(env: &Env, pane: &PaneId, prompt: &Prompt, expands: bool) -> Result<Option<TakenBy>, String> {
    let gives_up_at = clock::boot() + TAKEN_WITHIN;
    let options = PromptOptions { expands, ..PromptOptions::default() };
    let type_it = || match prompt.command_name() {
        Some(_) if expands => Some(Err(Refusal::NoChannel.to_string())),
        _ => type_it(env, pane, prompt),
    };
    let attempt = || {
        let survey = match survey(env) {
            Ok(survey) => survey,
            Err(failure) => return Some(Err(failure.to_string())),
        };
        let listed = survey.herdr.panes.iter().find(|listed| listed.pane_id == *pane);
        let address = listed.and_then(|listed| survey.agent(listed, clock::now().wall).channel);
        let Some(address) = address else { return type_it() };
        match channel::send_prompt(&env.herdr, address, prompt.clone(), options, Some(gives_up_at), || ()) {
            Ok(reply) => Some(Ok(reply.taken_by())),
            Err(Refusal::NotTaken) => Some(Ok(None)),
            Err(Refusal::NoChannel) => type_it(),
            Err(Refusal::Asks | Refusal::NoAnswer | Refusal::Withdrawn) => None,
            Err(why) if why.may_have_arrived() => {
                Some(Err(format!("{why}, so it may have arrived after all")))
            }
            Err(why) => Some(Err(why.to_string())),
        }
    };
    wait_for(TAKEN_WITHIN, attempt)
        .unwrap_or(Err("for a minute it showed a question, or was not ready".to_owned()))
}

/// For a Pi whose sandbox hides its channel. `None` if it is to be tried again.
fn type_it(env: &Env, pane: &PaneId, prompt: &Prompt) -> Option<Result<Option<TakenBy>, String>> {
    let text = match prompt.to_paste() {
        Ok(text) => text,
        Err(why) => return Some(Err(why.to_string())),
    };
    match env.herdr.ask(Request::Prompt { pane: pane.clone(), text }) {
        Ok(_) => Some(Ok(None)),
        Err(failure) if failure.has_code("agent_blocked") || failure.has_code("agent_not_ready") => None,
        Err(failure) => Some(Err(failure.to_string())),
    }
}
