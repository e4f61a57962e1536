//! The searches in memory.

pub mod any;
pub mod beam;
pub mod bookmark;
pub mod dijkstra;
pub mod incumbent;
pub mod optimize;
pub mod penalty;
pub mod probe;
pub mod probe_log;
pub mod quick;
