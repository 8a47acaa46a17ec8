//! Runs each racer on a thread and in a workspace of its own, and ranks the results.

use super::calls::drop_replies;
use super::{Engine, check_no_question};
use crate::config::Role;
use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::{Event, RacerStanding, Stage, State};
use crate::{process, text};

impl Engine<'_, '_> {
    /// Races the coders at the current step, and records their ranking.
    pub(super) fn race(&self, state: &State) -> Result<()> {
        let has_winner = || {
            let racers = self.recorder.state().racer_states.into_values();
            racers.filter_map(|racer| racer.standing).any(|standing| standing.failure.is_none())
        };
        // Nobody waits for a usage limit while another racer may still win.
        let no_wait = true;
        let mut stops = self.run_racers(&Vec::from_iter(1..=state.start.racers.len()), no_wait);
        process::check_interrupt()?;
        check_no_question(&self.recorder.state())?;
        if !has_winner() && !self.no_wait {
            let limited = stops.extract_if(.., |(_, error)| error.kind == ErrorKind::Paused);
            let limited: Vec<usize> = limited.map(|(racer, _)| racer).collect();
            stops.extend(self.run_racers(&limited, self.no_wait));
        }
        process::check_interrupt()?;
        check_no_question(&self.recorder.state())?;
        if let Some((_, error)) = stops.first()
            && !has_winner()
        {
            return Err(error.clone());
        }
        for (racer, error) in &stops {
            drop_replies(&self.recorder.of_racer(*racer), &error.message)?;
        }
        let state = self.recorder.state();
        let stopped = stops.iter().filter_map(|(racer, error)| {
            standing(&state.racer_state(*racer), *racer, Some(&error.message))
        });
        let finished = state.racer_states.values().filter_map(|racer| racer.standing.clone());
        let mut standings: Vec<RacerStanding> = finished.chain(stopped).collect();
        standings.sort_by_key(|it| {
            (it.failure.is_some(), it.blocking, it.findings, it.changed_lines, it.number)
        });
        self.git(&state).end_quarantine()?;
        self.git(&state).release_racers_workspaces()?;
        self.recorder.record(Event::Raced { standings })
    }

    /// Runs these racers side by side, and returns those that were stopped before they finished.
    fn run_racers(&self, racers: &[usize], no_wait: bool) -> Vec<(usize, Error)> {
        let stop = |&racer: &usize| Some((racer, self.run_racer(racer, no_wait).err()?));
        process::side_by_side(racers, stop).into_iter().flatten().collect()
    }

    /// Runs one racer's stages until it is ready to commit or is rejected, and records its
    /// standing.
    fn run_racer(&self, racer: usize, no_wait: bool) -> Result<()> {
        let recorder = self.recorder.of_racer(racer);
        if recorder.state().standing.is_some() {
            return Ok(());
        }
        let mut engine = Engine { no_wait, ..Engine::open_and_claim(self.context, recorder)? };
        engine.builder.adopt(&self.builder.side_effects()?)?;
        engine.prepare_workspace(&self.recorder.state().progress.tree)?;
        let finished = loop {
            process::check_interrupt()?;
            let racer_state = engine.recorder.state();
            check_no_question(&racer_state)?;
            match racer_state.stage() {
                Stage::Commit => break engine.measure_racer(&racer_state, racer)?,
                Stage::Reject { reason, .. } => break standing(&racer_state, racer, Some(reason)),
                _ => engine.run_stage(&racer_state)?,
            }
        };
        finished.map_or(Ok(()), |standing| engine.recorder.record(Event::Finished(standing)))
    }

    /// The standing of a racer that has passed the gates, with the figures by which it is ranked.
    fn measure_racer(&self, racer_state: &State, racer: usize) -> Result<Option<RacerStanding>> {
        let analysis = self.run_analysers(racer_state)?;
        let repository = self.builder.workspace.repository();
        let findings = analysis.findings().count();
        let blocking = analysis.findings().filter(|it| it.blocking).count();
        let changed_lines =
            repository.changed_lines(racer_state.tip().1, &racer_state.progress.tree)?;
        let measured = |it| RacerStanding { findings, blocking, changed_lines, ..it };
        Ok(standing(racer_state, racer, None).map(measured))
    }
}

/// A racer's standing, without any findings or changed lines.
fn standing(racer_state: &State, number: usize, failure: Option<&str>) -> Option<RacerStanding> {
    Some(RacerStanding {
        number,
        agent: racer_state.start.assignments.of(Role::Coder).first()?.clone(),
        failure: failure.map(|reason| text::headline(&reason.replace('\n', ": "), 200)),
        findings: 0,
        blocking: 0,
        changed_lines: 0,
        spending: racer_state.spending.total.clone(),
    })
}
