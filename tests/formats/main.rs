//! Reading, writing and verifying: the library, and the commands that need no search.

mod cases;
mod commands;
mod dialects;
mod limits;
mod pasted;
mod round_trip;
mod routes;
mod saved;
mod strategies;
mod support;
mod typed;
