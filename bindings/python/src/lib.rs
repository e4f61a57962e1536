//! `sokolean._native`: the library's calls, without the GIL. The Python files give them their shape.

mod board;
mod search;
mod table;
mod wait;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::board::{Board, Entries};
    #[pymodule_export]
    use crate::search::{Settings, optimize, resume, solve, solve_easy};
    #[pymodule_export]
    use crate::table::{cost_to_go, find};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
