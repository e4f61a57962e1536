//! The table of costs as NumPy arrays, and finding a state in them.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3};
use pyo3::prelude::*;
use sokolean::{Level, Position, States, Status};

use crate::board::Board;
use crate::search::{LEAST_MEMORY, Settings};
use crate::wait::{MemoryLimitError, bad_input, exception, wait};

/// A square as NumPy holds it: its column and its row.
type Pair = [i16; 2];

fn pair(&(column, row): &Position) -> Pair {
    [column as i16, row as i16]
}

#[derive(Default)]
struct Columns {
    players: Vec<Pair>,
    boxes: Vec<Pair>,
    costs: Vec<i32>,
}

impl Columns {
    /// `None` if that would make more than `most` rows.
    fn add(&mut self, States { cost, boxes, players, .. }: States, most: usize) -> Option<()> {
        let rows = Some(self.costs.len() + players.len()).filter(|&rows| rows <= most)?;
        if rows > self.costs.capacity() {
            // An array that moves is held twice. So a large one takes its whole room, of which only
            // what is filled becomes resident.
            let more = if rows > most / 16 { most } else { 2 * rows } - self.costs.len();
            self.players.try_reserve_exact(more).ok()?;
            self.boxes.try_reserve_exact(more * boxes.len()).ok()?;
            self.costs.try_reserve_exact(more).ok()?;
        }
        for player in players {
            self.players.push(pair(player));
            self.boxes.extend(boxes.iter().map(pair));
            self.costs.push(cost as i32);
        }
        Some(())
    }
}

fn array<T: numpy::Element>(py: Python<'_>, mut numbers: Vec<T>) -> Bound<'_, PyArray1<T>> {
    numbers.shrink_to_fit();
    numbers.into_pyarray(py)
}

type Squares<'py> = Bound<'py, PyArray1<i16>>;

/// The players, the boxes and the costs, each flat.
#[pyfunction]
pub fn cost_to_go<'py>(
    py: Python<'py>,
    board: &Board,
    settings: &Settings,
) -> PyResult<(Squares<'py>, Squares<'py>, Bound<'py, PyArray1<i32>>)> {
    let (level, memory, mut options) = (&board.0, settings.0.memory, settings.0.clone());
    options.memory = (memory / 4).max(LEAST_MEMORY / 8 * 5).min(memory);
    let row_bytes = (1 + level.boxes().len()) * size_of::<Pair>() + size_of::<i32>();
    let (most, mut columns) = ((memory - options.memory) as usize / row_bytes, Columns::default());
    let report = wait(py, None, |_, stop| {
        let watch = &mut |now: &sokolean::Progress| {
            _ = stop.fetch_or(now.states_expanded > most as u64, Relaxed)
        };
        sokolean::cost_to_go(level, &options, watch, stop, &mut |states| {
            columns.add(states, most).map_or(ControlFlow::Break(()), ControlFlow::Continue)
        })
    })?;
    if report.map_err(exception)?.status != Status::Solved {
        return Err(MemoryLimitError::new_err(format!(
            "the table does not fit in {} MiB of memory, which holds {most} of its states: raise `memory`, \
             or write it to a file with `sokolean cost-to-go`",
            memory >> 20
        )));
    }
    let Columns { players, boxes, costs } = columns;
    Ok((array(py, players.into_flattened()), array(py, boxes.into_flattened()), array(py, costs)))
}

/// The cost of a state, by a binary search among the rows of each cost.
#[pyfunction]
pub fn find(
    board: &Board,
    table: (PyReadonlyArray2<i16>, PyReadonlyArray3<i16>, PyReadonlyArray1<i32>),
    player: Position,
    boxes: Vec<Position>,
) -> PyResult<Option<i32>> {
    let (state, count) = (
        Level::new(board.0.tiles().clone(), boxes, player).map_err(bad_input)?,
        board.0.boxes().len(),
    );
    if state.boxes().len() != count {
        return Err(bad_input(format!("the level has {count} boxes, not {}", state.boxes().len())));
    }
    let (players, boxes) = (table.0.as_slice()?.as_chunks().0, table.1.as_slice()?.as_chunks().0);
    let costs = table.2.as_slice()?;
    if (players.len(), boxes.len()) != (costs.len(), count * costs.len()) {
        return Err(bad_input("the table's arrays do not fit together"));
    }
    let key = |[column, row]: Pair| (row, column);
    let order = |row: usize| {
        let own = boxes[row * count..][..count].iter().rev().copied().map(key);
        own.cmp(state.boxes().iter().rev().map(pair).map(key))
    };
    let mut first = 0;
    while let Some(&cost) = costs.get(first) {
        let layer =
            &costs[first..first + costs[first..].partition_point(|&own| own <= cost).max(1)];
        let row_of = |own: &i32| first + layer.element_offset(own).expect("it is one of them");
        let rows =
            first + layer.partition_point(|own| order(row_of(own)).is_lt())..first + layer.len();
        if rows.take_while(|&row| order(row).is_eq()).any(|row| players[row] == pair(&player)) {
            return Ok(Some(cost));
        }
        first += layer.len();
    }
    Ok(None)
}
