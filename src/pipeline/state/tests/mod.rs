//! The state machine, tested on journals that are written line by line in their stored form.

mod arbiter;
mod builder;
mod follow_up;
mod gap_round;
mod held_out;
mod lines;
mod overlap;
mod questions;
mod race;
mod retries;
mod review;
mod routes;
mod sessions;
mod settings;
mod spending;
mod steering;

use serde_json::json;

use self::builder::*;
use super::Stage::{self, *};
use super::{HeldOutState, OutdatedSetup, State};
use crate::config::Role;
use crate::proof::RedStatus;
use crate::roles::{ArbiterRequest, Question};

const TESTS: Stage = Ask(Question::Tests);
const CODE: Stage = Ask(Question::Code);
const FAILURE_NOTES: Stage = Ask(Question::FailureNotes);
