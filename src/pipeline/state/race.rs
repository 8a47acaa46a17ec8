//! The rules of a race. Each racer has a lane: a copy of the run that follows the usual rules.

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

    /// The state of a racer's lane. Before its first event, it is the run's, with that racer as the
    /// only coder.
    pub fn lane(&self, racer: usize) -> Self {
        if let Some(lane) = self.lanes.get(&racer) {
            return lane.clone();
        }
        let spending = RunSpending::default();
        let mut lane =
            Self { lanes: Default::default(), spending, pause_after: None, ..self.clone() };
        let agent = std::mem::take(&mut lane.start.racers).into_iter().nth(racer.wrapping_sub(1));
        lane.start.assignments.set(Role::Coder, agent.into_iter().collect());
        lane.start.place = self.start.place.of_racer(racer);
        lane
    }

    pub(super) fn apply_to_lane(&mut self, racer: usize, entry: &JournalEntry) {
        let mut lane = self.lanes.remove(&racer).unwrap_or_else(|| self.lane(racer));
        lane.apply(&JournalEntry { racer: None, ..entry.clone() });
        self.lanes.insert(racer, lane);
    }

    /// Takes over the progress of the first lane, which is the winner's if there is one.
    pub(super) fn after_race(&mut self, standings: Vec<RacerStanding>) -> Trigger {
        let Some(first) = standings.first() else { return Trigger::Nothing };
        let lane = self.lane(first.number);
        self.lanes.clear();
        let coders = standings.iter().map(|it| it.agent.clone()).collect();
        self.start.assignments.set(Role::Coder, coders);
        let trigger = lane.stage().retry().cloned().map_or(Trigger::RaceWon, Trigger::RaceLost);
        self.progress = lane.progress;
        self.progress.races.push(standings);
        trigger
    }

    /// The roles that are working in the run and its lanes, each with its racer and its process id.
    pub fn at_work(&self) -> impl Iterator<Item = (Option<usize>, Role, Option<u32>)> {
        let lanes = self.lanes.iter().map(|(racer, lane)| (Some(*racer), lane));
        let states = [(None, self)].into_iter().chain(lanes);
        states.flat_map(|(racer, state)| {
            state.running.iter().map(move |(role, pid)| (racer, *role, *pid))
        })
    }
}
