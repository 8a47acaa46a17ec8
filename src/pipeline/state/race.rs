//! The rules of a race. Each racer has a lane: a copy of the run that follows the usual rules.

use super::{RunSpending, Stage, State};
use crate::config::Role;
use crate::pipeline::event::{JournalEntry, RacerStanding};
use crate::roles::Question;

impl State {
    /// Every step's first turn at the code is raced. Revisions go to the last winner.
    pub fn is_racing(&self) -> bool {
        !self.start.racers.is_empty()
            && self.stage == Stage::Ask(Question::Code)
            && self.is_before_coder()
    }

    pub fn lane(&self, racer: usize) -> Self {
        self.lanes.get(&racer).cloned().unwrap_or_else(|| {
            let mut lane = Self {
                lanes: Default::default(),
                spending: RunSpending::default(),
                pause_after: None,
                ..self.clone()
            };
            let agent =
                std::mem::take(&mut lane.start.racers).into_iter().nth(racer.wrapping_sub(1));
            lane.start.assignments.set(Role::Coder, agent.into_iter().collect());
            lane.start.place = self.start.place.of_racer(racer);
            lane
        })
    }

    pub(super) fn apply_to_lane(&mut self, racer: usize, entry: &JournalEntry) {
        let mut lane = self.lanes.remove(&racer).unwrap_or_else(|| self.lane(racer));
        lane.apply(&JournalEntry { racer: None, ..entry.clone() });
        self.lanes.insert(racer, lane);
    }

    /// The run goes on from the first lane, and proves its tree once more in its own worktree.
    pub(super) fn after_race(&mut self, standings: Vec<RacerStanding>) {
        let Some(first) = standings.first() else { return };
        let lane = self.lane(first.number);
        self.lanes.clear();
        self.start
            .assignments
            .set(Role::Coder, standings.iter().map(|it| it.agent.clone()).collect());
        self.progress = lane.progress;
        self.progress.races.push(standings);
        match lane.stage {
            Stage::Reject { retry, .. } => self.reject("no racer passed the gates".into(), *retry),
            _ => self.stage = Stage::Green,
        }
    }

    /// In the run and its lanes, each with its racer and its process.
    pub fn at_work(&self) -> impl Iterator<Item = (Option<usize>, Role, Option<u32>)> {
        let lanes = self.lanes.iter().map(|(racer, lane)| (Some(*racer), lane));
        let states = [(None, self)].into_iter().chain(lanes);
        states.flat_map(|(racer, state)| {
            state.running.iter().map(move |(role, pid)| (racer, *role, *pid))
        })
    }
}
