//! The rules of a race. Each racer has its own copy of the run's state, which follows the usual
//! rules.

use super::{RunSpending, Stage, State, Trigger};
use crate::config::Role;
use crate::pipeline::{JournalEntry, RacerStanding};
use crate::roles::Question;

impl State {
    /// Whether the racers are to have their turn. The first attempt at every step's code is raced,
    /// and revisions go to the last winner.
    pub fn is_racing(&self) -> bool {
        !self.start.racers.is_empty()
            && *self.stage() == Stage::Ask(Question::Code)
            && self.is_before_coder()
    }

    /// A racer's state. Before the racer's first event, it is a copy of the run's state with that
    /// racer as the only coder.
    pub fn racer_state(&self, racer: usize) -> Self {
        if let Some(racer_state) = self.racer_states.get(&racer) {
            return racer_state.clone();
        }
        let spending = RunSpending::default();
        let mut racer_state =
            Self { racer_states: Default::default(), spending, pause_after: None, ..self.clone() };
        racer_state.sessions.clear();
        let agent =
            std::mem::take(&mut racer_state.start.racers).into_iter().nth(racer.wrapping_sub(1));
        racer_state.start.assignments.set(Role::Coder, agent.into_iter().collect());
        racer_state.start.location = self.start.location.of_racer(racer);
        racer_state
    }

    pub(super) fn apply_to_racer(&mut self, racer: usize, entry: &JournalEntry) {
        let mut racer_state =
            self.racer_states.remove(&racer).unwrap_or_else(|| self.racer_state(racer));
        racer_state.apply(&JournalEntry { racer: None, ..entry.clone() });
        self.racer_states.insert(racer, racer_state);
    }

    /// Takes over the progress of the racer that ranks first, which is the winner if there is one.
    pub(super) fn after_race(&mut self, standings: Vec<RacerStanding>) -> Trigger {
        let Some(first) = standings.first() else { return Trigger::Nothing };
        let racer_state = self.racer_state(first.number);
        self.racer_states.clear();
        let coders = standings.iter().map(|it| it.agent.clone()).collect();
        self.start.assignments.set(Role::Coder, coders);
        let trigger =
            racer_state.stage().retry().cloned().map_or(Trigger::RaceWon, Trigger::RaceLost);
        self.progress = racer_state.progress;
        self.guidance = racer_state.guidance;
        self.dialogue = racer_state.dialogue;
        self.progress.races.push(standings);
        trigger
    }

    /// The roles that are working for the run and its racers, each with its racer and its process
    /// id.
    pub fn at_work(&self) -> impl Iterator<Item = (Option<usize>, Role, Option<u32>)> {
        let racer_states = self.racer_states.iter().map(|(racer, state)| (Some(*racer), state));
        let states = [(None, self)].into_iter().chain(racer_states);
        states.flat_map(|(racer, state)| {
            state.running.iter().map(move |(role, pid)| (racer, *role, *pid))
        })
    }
}
