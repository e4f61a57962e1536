//! The commands that search, run as a user runs them.

#[allow(dead_code)]
#[path = "../formats/support.rs"]
mod common;
mod support;

mod answers;
mod collections;
mod optimize;
mod stops;
mod work_dirs;
