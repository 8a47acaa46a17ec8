//! Runs each racer on a thread and in a workspace of its own, and ranks the results.

use super::Engine;
use super::calls::drop_replies;
use crate::config::Role;
use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::{Event, RacerStanding, Stage, State};
use crate::{process, text};

impl Engine<'_, '_> {
    /// Races the coders at the current step, and records their ranking.
    pub(super) fn race(&self, state: &State) -> Result<()> {
        let has_winner = || {
            let lanes = self.recorder.state().lanes.into_values();
            lanes.filter_map(|lane| lane.standing).any(|standing| standing.failure.is_none())
        };
        // Nobody waits for a usage limit while another racer may still win.
        let mut stops = self.run_lanes(1..=state.start.racers.len(), true);
        if !has_winner() && !self.no_wait {
            let limited = stops.extract_if(.., |(_, error)| error.kind == ErrorKind::Paused);
            let limited: Vec<usize> = limited.map(|(racer, _)| racer).collect();
            stops.extend(self.run_lanes(limited.into_iter(), false));
        }
        process::check_interrupt()?;
        if let Some((_, error)) = stops.first().filter(|_| !has_winner()) {
            return Err(error.clone());
        }
        for (racer, error) in &stops {
            drop_replies(&self.recorder.of_racer(*racer), &error.message)?;
        }
        let state = self.recorder.state();
        let stopped = stops.iter().filter_map(|(racer, error)| {
            standing(&state.lane(*racer), *racer, Some(&error.message))
        });
        let mut standings: Vec<RacerStanding> =
            state.lanes.values().filter_map(|lane| lane.standing.clone()).chain(stopped).collect();
        standings.sort_by_key(|it| {
            (it.failure.is_some(), it.blocking, it.findings, it.changed_lines, it.number)
        });
        self.history(&state).end_quarantine()?;
        self.history(&state).remove_racers_workspaces()?;
        self.recorder.record(Event::Raced { standings })
    }

    /// Runs these lanes side by side, and returns the racers that were stopped before they
    /// finished.
    fn run_lanes(&self, racers: impl Iterator<Item = usize>, no_wait: bool) -> Vec<(usize, Error)> {
        let racers: Vec<usize> = racers.collect();
        let stop = |&racer: &usize| Some((racer, self.run_lane(racer, no_wait).err()?));
        process::side_by_side(&racers, stop).into_iter().flatten().collect()
    }

    /// Takes one racer's lane to a commit or a rejection, and records how it did.
    fn run_lane(&self, racer: usize, no_wait: bool) -> Result<()> {
        let recorder = self.recorder.of_racer(racer);
        if recorder.state().standing.is_some() {
            return Ok(());
        }
        let mut engine = Engine { no_wait, ..Engine::open_and_claim(self.context, recorder)? };
        engine.builder.learn_from(&self.builder)?;
        engine.prepare_workspace(&self.recorder.state().progress.tree)?;
        let finished = loop {
            process::check_interrupt()?;
            let lane = engine.recorder.state();
            match lane.stage() {
                Stage::Commit => break engine.measure_lane(&lane, racer)?,
                Stage::Reject { reason, .. } => break standing(&lane, racer, Some(reason)),
                _ => engine.advance(&lane)?,
            }
        };
        finished.map_or(Ok(()), |standing| engine.recorder.record(Event::Finished(standing)))
    }

    /// The standing of a racer that has passed the gates, with the figures by which it is ranked.
    fn measure_lane(&self, lane: &State, racer: usize) -> Result<Option<RacerStanding>> {
        let analysis = self.run_analysers(lane)?;
        let repository = self.builder.workspace.repository();
        let findings = analysis.findings().count();
        let blocking = analysis.findings().filter(|it| it.blocking).count();
        let changed_lines = repository.changed_lines(lane.tip().1, &lane.progress.tree)?;
        let measured = |it| RacerStanding { findings, blocking, changed_lines, ..it };
        Ok(standing(lane, racer, None).map(measured))
    }
}

/// A racer's standing, without any findings or changed lines.
fn standing(lane: &State, number: usize, failure: Option<&str>) -> Option<RacerStanding> {
    Some(RacerStanding {
        number,
        agent: lane.start.assignments.of(Role::Coder).first()?.clone(),
        failure: failure.map(|reason| text::headline(&reason.replace('\n', ": "), 200)),
        findings: 0,
        blocking: 0,
        changed_lines: 0,
        spending: lane.spending.total.clone(),
    })
}
