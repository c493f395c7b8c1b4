//! Having failed agents carry on. One of each outage goes first, and the rest follow once its answer
//! has begun, so that a limit which still holds costs one request and not thirty.

mod roster;

use std::collections::VecDeque;
use std::time::Duration;

use crate::agent::request::{AgentRequest, Outcome};
use crate::agent::{Agent, AgentKey, outage};
use crate::channel::{Refusal, Reply, Request};
use crate::inbox::{Item, Pending};
pub use crate::retry::roster::{Report, RetryResult, Skipped, choose_all, why_not};
use crate::time::{Backoff, Boot, Now, Wall, earliest};
use crate::wire::cause::Cause;

const PAUSES: Backoff = Backoff::new(Duration::from_secs(5), Duration::from_secs(300));
/// A provider that says "now" is still not asked in a tight loop.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// Pi's own tries, each with its time limit, are over by then.
const RESPONDS_WITHIN: Duration = Duration::from_secs(30 * 60);

/// Without the record, nothing says which run a retry is for.
const NO_RECORD: &str = "its record could not be written; `send` still reaches it";

#[derive(Debug)]
pub enum Action {
    /// Answer with [`Retry::handle_outcome`].
    Request(AgentRequest),
    Tell(Report),
}

#[derive(Debug)]
struct Member {
    agent: Agent,
    /// Set while it is being tried.
    responds_by: Option<Boot>,
}

/// Who of an outage may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Gate {
    ClosedUntil(Boot),
    OneHasGone,
    Open,
}

#[derive(Debug)]
struct Group {
    members: Vec<Member>,
    gate: Gate,
    failures: u32,
}

/// Call the `handle_*` methods as things happen, then [`poll`](Self::poll) until it returns `None`, and then
/// sleep until the [`deadline`](Self::deadline).
#[derive(Debug)]
pub struct Retry {
    began: Boot,
    /// A try that fails is repeated until then.
    keeps_trying_until: Option<Boot>,
    groups: Vec<Group>,
    actions: VecDeque<Action>,
}

impl Retry {
    pub fn new(now: Boot, agents: &[&Agent], keep_trying: Option<Duration>) -> Retry {
        let group = |outage: outage::Outage<'_>| Group {
            members: outage
                .agents
                .into_iter()
                .map(|agent| Member { agent: agent.clone(), responds_by: None })
                .collect(),
            gate: Gate::ClosedUntil(now),
            failures: 0,
        };
        Retry {
            began: now,
            keeps_trying_until: keep_trying.map(|span| now + span),
            groups: outage::group(agents.iter().copied()).into_iter().map(group).collect(),
            actions: VecDeque::new(),
        }
    }

    pub fn is_over(&self) -> bool {
        self.actions.is_empty() && self.agent_keys().next().is_none()
    }

    /// The agents that it has not done with.
    pub fn agent_keys(&self) -> impl Iterator<Item = AgentKey> {
        self.groups.iter().flat_map(|group| &group.members).map(|member| member.agent.key())
    }

    /// Follows the agents that wait for their turn. Whether the user has been at one is for its producer to say.
    pub fn handle_agents(&mut self, agents: &[Agent]) {
        for group in &mut self.groups {
            group.members.retain_mut(|member| {
                let known = &member.agent;
                let is_it = |agent: &&Agent| agent.key() == known.key() && agent.channel == known.channel;
                let agent = agents.iter().find(is_it).filter(|agent| agent.position >= known.position);
                let result = match agent.filter(|_| member.responds_by.is_none()) {
                    Some(agent) if is_put_off(agent) && !is_put_off(known) => RetryResult::Touched,
                    Some(agent) if agent.run != known.run && agent.pending() == Some(Pending::Finish) => {
                        RetryResult::CarriesOn
                    }
                    // A wake-up or another's try has failed too, and the next try is for that run.
                    Some(agent) if agent.run != known.run && agent.was_cut_short() => {
                        member.agent = agent.clone();
                        return true;
                    }
                    _ => return true,
                };
                self.actions.push_back(tell(member, result));
                false
            });
        }
    }

    pub fn handle_outcome(&mut self, now: Now, agent_key: &AgentKey, outcome: Outcome) {
        let result = match outcome {
            Outcome::Reply(Reply::FailedAgain { position, cause, retry_at }) => {
                return self.handle_failure(now, agent_key, position, cause, retry_at);
            }
            Outcome::Reply(Reply::Responding) => {
                if let Some((group, place)) = find(&mut self.groups, agent_key)
                    && group.gate == Gate::OneHasGone
                    && group.members[place].agent.cause().is_some_and(Cause::comes_before_an_answer)
                {
                    group.gate = Gate::Open;
                }
                return;
            }
            Outcome::Reply(Reply::Recovered) => RetryResult::CarriesOn,
            Outcome::Reply(Reply::Refused { why: Refusal::MovedOn }) => RetryResult::Touched,
            other => match other.complaint() {
                Some(why) => RetryResult::NotReached(why),
                None => return,
            },
        };
        let Some((group, place)) = find(&mut self.groups, agent_key) else { return };
        if group.gate == Gate::OneHasGone {
            group.gate =
                if result == RetryResult::CarriesOn { Gate::Open } else { Gate::ClosedUntil(now.boot) };
        }
        self.actions.push_back(tell(&group.members.remove(place), result));
    }

    pub fn poll(&mut self, now: Now) -> Option<Action> {
        if self.actions.is_empty() {
            self.give_up_on_the_silent(now.boot);
            self.let_go(now);
        }
        self.actions.pop_front()
    }

    pub fn deadline(&self) -> Option<Boot> {
        let next =
            |group: &Group| match (group.members.iter().filter_map(|it| it.responds_by).min(), group.gate) {
                (None, Gate::ClosedUntil(at)) if !group.members.is_empty() => Some(at),
                (responds_by, _) => responds_by,
            };
        earliest(self.groups.iter().map(next))
    }

    fn handle_failure(
        &mut self,
        now: Now,
        agent_key: &AgentKey,
        position: u64,
        cause: Option<Cause>,
        retry_at: Option<Wall>,
    ) {
        let Some((group, place)) = find(&mut self.groups, agent_key) else { return };
        let pause = match retry_at {
            Some(at) => at.since(now.wall).max(SHORTEST_PAUSE),
            None => PAUSES.pause_after(group.failures),
        };
        group.failures += u32::from(group.gate == Gate::OneHasGone);
        let is_hopeless = cause.is_some_and(Cause::is_hopeless);
        let has_time = self.keeps_trying_until.map(|until| now.boot + pause <= until);
        let mut member = group.members.remove(place);
        if has_time == Some(true) && !is_hopeless {
            group.gate = Gate::ClosedUntil(now.boot + pause);
            member.responds_by = None;
            member.agent.position = position;
            member.agent.item = Some(Item { pending: Pending::Failure(cause), is_read: false });
            self.actions.push_back(tell(&member, RetryResult::FailedForNow { cause, next_try_in: pause }));
            // Its failure may be its own, so another goes first next time.
            return group.members.push(member);
        }
        let is_out_of_time = has_time == Some(false) && !is_hopeless;
        self.actions.push_back(tell(&member, RetryResult::FailedAgain { cause, retry_at, is_out_of_time }));
        if cause.is_none_or(Cause::tells_of_the_provider) {
            leave_the_rest_alone(group, &mut self.actions);
        } else if group.gate == Gate::OneHasGone {
            // Such a cause says nothing of the outage.
            group.gate = Gate::ClosedUntil(now.boot);
        }
    }

    fn give_up_on_the_silent(&mut self, now: Boot) {
        for group in &mut self.groups {
            let is_silent = |member: &Member| member.responds_by.is_some_and(|by| by <= now);
            while let Some(place) = group.members.iter().position(is_silent) {
                self.actions.push_back(tell(&group.members.remove(place), RetryResult::NoResponse));
                leave_the_rest_alone(group, &mut self.actions);
            }
        }
    }

    fn let_go(&mut self, now: Now) {
        let mut refused = Vec::new();
        for group in &mut self.groups {
            let is_at_rest = group.members.iter().all(|member| member.responds_by.is_none());
            let count = match group.gate {
                Gate::ClosedUntil(at) if at <= now.boot && is_at_rest => {
                    group.gate = Gate::OneHasGone;
                    1
                }
                Gate::ClosedUntil(_) | Gate::OneHasGone => 0,
                Gate::Open => usize::MAX,
            };
            for member in group.members.iter_mut().filter(|member| member.responds_by.is_none()).take(count) {
                member.responds_by = Some(now.boot + RESPONDS_WITHIN);
                let untouched_for = self.keeps_trying_until.map(|_| now.boot.since(self.began));
                let position = member.agent.position;
                match member.agent.ask(Request::Retry { position, untouched_for }) {
                    Ok(_) if position == 0 => refused.push((member.agent.key(), NO_RECORD.to_owned())),
                    Ok(request) => self.actions.push_back(Action::Request(request)),
                    Err(why) => refused.push((member.agent.key(), why.to_string())),
                }
            }
        }
        for (agent_key, why) in refused {
            self.handle_outcome(now, &agent_key, Outcome::Failed(why));
        }
    }
}

fn is_put_off(agent: &Agent) -> bool {
    agent.is_dismissed() || agent.snoozed_until().is_some()
}

fn find<'a>(groups: &'a mut [Group], agent_key: &AgentKey) -> Option<(&'a mut Group, usize)> {
    groups.iter_mut().find_map(|group| {
        let place = group.members.iter().position(|member| member.agent.key() == *agent_key)?;
        Some((group, place))
    })
}

fn leave_the_rest_alone(group: &mut Group, actions: &mut VecDeque<Action>) {
    for member in group.members.extract_if(.., |member| member.responds_by.is_none()) {
        actions.push_back(tell(&member, RetryResult::LeftAlone));
    }
}

fn tell(member: &Member, result: RetryResult) -> Action {
    Action::Tell(Report { agent: member.agent.described(), result })
}
