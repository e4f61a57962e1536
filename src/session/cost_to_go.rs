//! One run of `cost-to-go`.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::run::Session;
use crate::board::{Board, Settled, Terrain};
use crate::control::{Break, Control, Flow};
use crate::engine::setup::Setup;
use crate::engine::{self, Problem, Sink};
use crate::level::{Level, Tile};
use crate::options::{Objective, Options};
use crate::record::{Purpose, Record};
use crate::report::{Progress, Report, SearchError, Status};
use crate::schedule::Runner;
use crate::store::{Disk, RealDisk};

/// All solved states are stored before the first checkpoint.
const MOST_ENDINGS: usize = 1 << 20;

/// Hands `sink` every state from which the level can be solved, with its least cost in the objective's
/// first measure. Its start may lead to them or not. Boxes that walls keep from the player stay where
/// they are.
///
/// Each state comes once, on the calling thread. They ascend by cost, and then by their boxes, of which
/// the last in reading order counts first.
///
/// The report is [`Status::Solved`] once all have come, and `states_expanded` is then their number. If it
/// is [`Status::Stopped`], the same call goes on from the work directory, and gives all states from the
/// first. The time limit is for the search, and does not cut the states short. The report's work
/// directory stays until you [`clean`](crate::clean) it, so do that when the states are safe.
pub fn cost_to_go(
    level: &Level,
    options: &Options,
    progress: &mut dyn FnMut(&Progress),
    stop: &AtomicBool,
    sink: &mut Sink,
) -> Result<Report, SearchError> {
    let control = Control::new(stop, options.time_limit);
    let session = prepare(level, options, &control)?;
    run(session, options, Arc::new(RealDisk), progress, sink)
}

pub fn prepare<'a>(
    level: &'a Level,
    options: &Options,
    control: &'a Control<'a>,
) -> Result<Session<'a>, SearchError> {
    let objective = if options.objective == Objective::Any {
        Objective::Moves
    } else {
        options.objective.first()
    };
    let options = &Options { objective, plain: true, route: None, ..options.clone() };
    let mut record = Record::new(level, options);
    record.purpose = Purpose::CostToGo;
    let board = match Board::whole(level) {
        Err(Settled::TooLarge { what, found, limit }) => {
            return Err(SearchError::TooLarge { what, found, limit });
        }
        board => board.ok().filter(|board| has_solved_state(level, board)),
    };
    let Some(board) = board else { return Ok(Session::of(level, control, record, None)) };
    let (found, limit) = (board.endings().try_into().unwrap_or(usize::MAX), MOST_ENDINGS);
    if found > limit {
        return Err(SearchError::TooLarge { what: "ways to fill its goals", found, limit });
    }
    let setup = Setup::new(level, &board, options, 0, control.ranks())?;
    let terrain = Terrain::new(board, objective.metric(), false);
    Ok(Session::of(level, control, record, Some((terrain, setup))))
}

fn has_solved_state(level: &Level, board: &Board) -> bool {
    let sealed = board.sealed_boxes(level);
    sealed.len() + board.boxes().len() == level.boxes().len()
        && sealed.iter().all(|&at| level.tiles()[at] == Tile::Goal)
}

pub fn run(
    session: Session,
    options: &Options,
    disk: Arc<dyn Disk>,
    progress: &mut dyn FnMut(&Progress),
    sink: &mut Sink,
) -> Result<Report, SearchError> {
    let mut is_done = false;
    let report = session.run_with(options, disk, &mut |session| {
        search(session, progress, sink).inspect(|()| is_done = true)
    })?;
    Ok(if is_done { Report { status: Status::Solved, reason: None, ..report } } else { report })
}

fn search(session: &mut Session, progress: &mut dyn FnMut(&Progress), sink: &mut Sink) -> Flow {
    let Session { level, control, record, plan: Some((terrain, setup)), dir, table } = session
    else {
        return Ok(());
    };
    let problem = Problem { level, terrain, setup, control };
    if setup.dijkstra && engine::is_dense(&terrain.board) {
        return engine::in_bitmaps(problem, sink).map(|states| record.states_expanded = states);
    }
    engine::lend(problem, record, dir, std::mem::take(table), &mut |engine, record| {
        let mut runner = Runner::new(control, progress);
        runner.start_threads(setup.threads)?;
        let outcome = runner.run(|| {
            engine.tabulate(record)?;
            // Writing the rows takes long, and a kill meanwhile should lose nothing else.
            if engine.dir().is_some() {
                engine.checkpoint(record)?;
            }
            Ok(())
        });
        if let Err(Break::Halted(halt)) = outcome {
            record.note_halt(halt);
            runner.run(|| engine.checkpoint(record))?;
        }
        outcome.and_then(|()| engine.read_table(record, sink))
    })
}
