//! The real analysers under the real binary, in a network that holds only the stand-in servers.

mod audits;
mod linters;
mod rig;
mod sonar;
