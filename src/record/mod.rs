//! All that is known of a search but its buckets. As JSON it is the head of the manifest, so its
//! fields are part of the stored format: a new one needs a default.

pub mod agenda;
pub mod plausible;
pub mod puzzle;
pub mod turns;

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::board::{Board, Push};
use crate::bound::BoundConfig;
use crate::control::{Break, Control, Flow, Halt};
use crate::game::Game;
use crate::level::{Level, Position};
use crate::options::{Objective, Options, RunLimits};
use crate::record::puzzle::{Label, Lurd, Puzzle};
use crate::record::turns::{Sweep, Turns};
use crate::report::cause::Cause;
use crate::report::forecast::{Basis, EARLIEST, Forecast};
use crate::report::timeline::{Moment, Timeline};
use crate::report::{Limit, Report, Status};
use crate::route::Route;
use crate::store::{Directory, Parts, StoreError};
use agenda::{Agenda, Bookmark};

/// When the history is this long, every other entry goes.
const LONGEST_HISTORY: usize = 256;

/// What a search is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    #[default]
    Solve,
    Analyze,
    CostToGo,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    puzzle: Puzzle,
    label: Label,
    pub objective: Objective,
    pub plain: bool,
    #[serde(default)]
    pub purpose: Purpose,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub optimal_routes: Option<u64>,
    /// The live squares in the order of their numbers, and how many symmetries share a key.
    pub numbering: (Vec<Position>, usize),
    /// Whether the search is over. It was unsolvable if there is no route.
    pub finished: bool,
    /// It has been replayed.
    route: Option<Lurd>,
    /// The moves and pushes of the best route that a caller has given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    initial: Option<(usize, usize)>,
    pub lower_bound: u32,
    reason: Option<String>,
    /// The limit that stopped the last run, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stopped_by: Option<Limit>,
    pub states_expanded: u64,
    pub states_stored: u64,
    pub peak_disk_bytes: u64,
    /// Milliseconds: of the runs before this one, and to each rise of the bound.
    pub millis: u64,
    history: Vec<(u64, u32)>,
    #[serde(default)]
    timeline: Timeline,
    #[serde(default)]
    pub limits: Option<RunLimits>,
    #[serde(rename = "recipe")]
    pub bound_config: BoundConfig,
    #[serde(rename = "schedule")]
    pub turns: Turns,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sweep: Option<Sweep>,
    #[serde(default)]
    pub agenda: Agenda,
    #[serde(default, skip_serializing)]
    bookmark: Option<Bookmark>,
    /// Where the buckets lie, once several ranks have worked on the search.
    #[serde(default, skip_serializing_if = "Parts::is_empty")]
    pub parts: Parts,
}

/// Whether a route in any notation solves the level, by the plain rules.
pub fn solves(level: &Level, route: &str) -> bool {
    crate::route::verify(level, route).is_ok_and(|verdict| verdict.reason.is_none())
}

impl Record {
    pub fn new(level: &Level, options: &Options) -> Self {
        Self {
            puzzle: Puzzle::of(level),
            label: Label::of(level, options.position),
            objective: options.objective,
            plain: options.plain,
            purpose: if options.analyze { Purpose::Analyze } else { Purpose::Solve },
            optimal_routes: None,
            numbering: Default::default(),
            finished: false,
            route: None,
            initial: options.route.as_ref().map(|route| (route.moves(), route.pushes())),
            lower_bound: 0,
            reason: None,
            stopped_by: None,
            states_expanded: 0,
            states_stored: 0,
            peak_disk_bytes: 0,
            millis: 0,
            history: Vec::new(),
            timeline: Timeline::default(),
            limits: Some(RunLimits::of(options)),
            bound_config: BoundConfig::default(),
            turns: Turns::default(),
            sweep: None,
            bookmark: None,
            agenda: Agenda::default(),
            parts: Parts::default(),
        }
    }

    /// Reads a manifest's head, and checks its level and its route.
    pub fn parse(head: &[u8], file: &Path) -> Result<(Self, Level), StoreError> {
        let record = serde_json::from_slice::<Self>(head).ok();
        let checked = record.and_then(|mut record| {
            record.agenda = record.bookmark.take().map_or(record.agenda, Agenda::from);
            let level = record.puzzle.level(&record.label)?;
            record
                .route
                .as_ref()
                .is_none_or(|route| solves(&level, route.text()))
                .then_some((record, level))
        });
        checked.ok_or_else(|| StoreError::damaged(file, "it does not describe a search"))
    }

    /// The head of a manifest, as of now.
    pub fn head(&mut self, control: &Control, dir: Option<&Directory>) -> Vec<u8> {
        self.peak_disk_bytes = self.peak_disk_bytes.max(dir.map_or(0, Directory::peak));
        self.note_moment(control, dir);
        let (earlier, now) = (self.millis, self.spent(control.elapsed()).as_millis() as u64);
        self.millis = now;
        let head = serde_json::to_vec(self).expect("a record is plain data");
        self.millis = earlier;
        head
    }

    /// How another record's search differs from this one's, if it does.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let differences = [
            (self.puzzle != other.puzzle, "level"),
            (self.purpose != other.purpose, "command"),
            (self.objective != other.objective, "objective"),
            (self.plain != other.plain, "mode"),
        ];
        differences.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }

    /// Goes on from a stored record of the same search, under this one's title, position and
    /// limits. Returns the route that this one had.
    pub fn continue_from(&mut self, stored: Self) -> Option<Lurd> {
        let (label, route) = (std::mem::take(&mut self.label), self.route.take());
        // The search's own route may have come back by way of the user's file.
        let is_own = route.as_ref().map(Lurd::text) == stored.route.as_ref().map(Lurd::text);
        let initial = self.objective.better(stored.initial, self.initial.filter(|_| !is_own));
        *self = Self { label, limits: self.limits, initial, ..stored };
        route
    }

    /// Takes back the time and the facts of a later record of the same run, whose buckets are lost.
    pub fn learn_from(&mut self, later: &Self) {
        (self.route, self.history, self.millis) =
            (later.route.clone(), later.history.clone(), later.millis);
        (self.lower_bound, self.limits) = (later.lower_bound, later.limits);
        (self.reason, self.stopped_by) = (later.reason.clone(), later.stopped_by);
        self.timeline = later.timeline.clone();
    }

    pub fn position(&self) -> usize {
        self.label.position
    }

    pub fn level_hash(&self) -> u64 {
        self.puzzle.hash()
    }

    /// A name for its folder: the level's hash, the objective and the mode.
    pub fn folder(&self) -> String {
        let mode = if self.plain { "-plain" } else { "" };
        let purpose = match self.purpose {
            Purpose::Solve => "",
            Purpose::Analyze => "-analyze",
            Purpose::CostToGo => "-cost-to-go",
        };
        format!("{:016x}-{}{mode}{purpose}", self.level_hash(), self.objective.slug())
    }

    pub fn counts_routes(&self) -> bool {
        self.purpose == Purpose::Analyze
            && matches!(self.objective, Objective::Moves | Objective::Pushes)
    }

    /// Whether the search must find every route of least cost, to count them or to choose by a second
    /// measure.
    pub fn keeps_ties(&self) -> bool {
        self.counts_routes() || self.objective.has_second()
    }

    /// The first measure of the best route so far, and its other.
    pub fn best_rank(&self) -> Option<(u32, u32)> {
        self.route.as_ref().map(|route| route.rank(self.objective))
    }

    /// The cost of the best route so far.
    pub fn best(&self) -> Option<u32> {
        self.best_rank().map(|rank| rank.0)
    }

    pub fn lurd(&self) -> Option<&Lurd> {
        self.route.as_ref()
    }

    pub fn route(&self, level: &Level) -> Option<Route> {
        Route::parse(level, self.route.as_ref()?.text()).ok()
    }

    /// How many moves the best route has, or 0.
    pub fn route_length(&self) -> usize {
        self.route.as_ref().map_or(0, |route| route.text().len())
    }

    /// Keeps a route that solves the level, if it is the best so far.
    pub fn keep(&mut self, route: Lurd) -> Flow {
        let rank = route.rank(self.objective);
        self.check_order(self.lower_bound, rank.0)?;
        let beats =
            |best: (u32, u32)| rank.0 < best.0 || self.objective.has_second() && rank < best;
        if self.best_rank().is_none_or(beats) {
            (self.route, self.agenda.gained_at) = (Some(route), self.agenda.age);
        }
        Ok(())
    }

    /// A bound above a route would pass for a proof, so it ends the search with an error.
    fn check_order(&self, bound: u32, cost: u32) -> Flow {
        let reason = || format!("a lower bound of {bound} is above a route of {cost}");
        if bound > cost && self.objective != Objective::Any {
            Err(Break::Contradiction(reason()))
        } else {
            Ok(())
        }
    }

    /// Keeps a caller's route if it is better, if only in the other measure. Returns whether it is,
    /// or `None` if it beats what has been proved.
    pub fn adopt(&mut self, route: Lurd) -> Option<bool> {
        let rank = route.rank(self.objective);
        if self.best_rank().is_some_and(|best| best <= rank) {
            return Some(false);
        }
        if self.objective == Objective::Any {
            self.lower_bound = self.lower_bound.min(rank.0);
        }
        let is_settled = self.finished && (self.route.is_none() || self.objective.has_second());
        self.route = Some(route);
        (rank.0 >= self.lower_bound && !is_settled).then_some(true)
    }

    /// Whether the best route leaves nothing to search for.
    pub fn is_answered(&self) -> bool {
        let meets_bound = |best| best == self.lower_bound && !self.keeps_ties();
        self.best().is_some_and(|best| self.objective == Objective::Any || meets_bound(best))
    }

    /// Replays these pushes by the plain rules, and keeps their route if it is the best so far.
    pub fn offer(&mut self, level: &Level, board: &Board, pushes: &[Push]) -> Flow {
        let replay = || {
            let mut game = Game::new(level).ok()?;
            let route: Option<Route> = board
                .moves(pushes)?
                .into_iter()
                .map(|direction| game.step(direction).ok())
                .collect();
            route.filter(|_| game.is_solved())
        };
        self.keep(
            replay()
                .expect("the solver's route solves the level by the plain rules")
                .to_string()
                .into(),
        )
    }

    /// Notes that no route costs less than `bound`.
    pub fn raise(&mut self, bound: u32, control: &Control) -> Flow {
        self.best().map_or(Ok(()), |best| self.check_order(bound, best))?;
        self.note_bound(bound, control);
        Ok(())
    }

    fn note_bound(&mut self, bound: u32, control: &Control) {
        if bound > self.lower_bound {
            self.lower_bound = bound;
            if self.history.len() >= LONGEST_HISTORY {
                self.history = self.history.iter().step_by(2).copied().collect();
            }
            self.history.push((self.spent(control.elapsed()).as_millis() as u64, bound));
        }
    }

    /// Notes that a run goes on with it, so it is no longer stopped.
    pub fn note_start(&mut self) {
        (self.reason, self.stopped_by) = (None, None);
    }

    pub fn note_halt(&mut self, halt: Halt) {
        self.reason = Some(halt.reason().to_owned());
        self.stopped_by = (halt == Halt::TimeLimit).then_some(Limit::Time);
    }

    pub fn note_shortage(&mut self, limit: Limit, reason: String) {
        (self.reason, self.stopped_by) = (Some(reason), Some(limit));
    }

    /// Ends the search: its route is the best, or else there is none, for this reason.
    pub fn finish(&mut self, no_route: &str, control: &Control) {
        self.best().inspect(|&best| self.note_bound(best, control));
        self.reason = self.route.is_none().then(|| no_route.to_owned());
        self.stopped_by = None;
        if self.counts_routes() && self.route_length() == 0 {
            self.optimal_routes = Some(self.route.is_some().into());
        }
        (self.finished, self.bound_config, self.turns) =
            (true, BoundConfig::default(), Turns::default());
        (self.sweep, self.agenda) = (None, Agenda::default());
    }

    fn spent(&self, this_run: Duration) -> Duration {
        Duration::from_millis(self.millis) + this_run
    }

    fn proved(&self) -> Option<u32> {
        (self.objective != Objective::Any
            && self.purpose != Purpose::CostToGo
            && (self.route.is_some() || !self.finished))
            .then_some(self.lower_bound)
    }

    pub fn history(&self) -> Vec<(Duration, u32)> {
        self.history
            .iter()
            .filter(|_| self.objective != Objective::Any)
            .map(|&(millis, bound)| (Duration::from_millis(millis), bound))
            .collect()
    }

    pub fn timeline(&self) -> Vec<Moment> {
        self.timeline.moments(&self.history())
    }

    fn note_moment(&mut self, control: &Control, dir: Option<&Directory>) {
        self.timeline.note(Moment {
            elapsed: self.spent(control.elapsed()),
            lower_bound: self.proved(),
            best: self.best(),
            disk_bytes: dir.map_or(0, Directory::used),
        });
    }

    fn forecast(&self, this_run: Duration, dir: Option<&Directory>) -> Option<Forecast> {
        // Most searches are over by then, and need not list their past.
        let elapsed = Some(self.spent(this_run)).filter(|&it| it >= EARLIEST && !self.finished)?;
        let basis = Basis {
            past: &self.timeline(),
            now: Moment { elapsed, lower_bound: self.proved(), best: self.best(), disk_bytes: 0 },
            states_stored: self.states_stored,
            peak_disk_bytes: dir.map(|dir| self.peak_disk_bytes.max(dir.peak())),
        };
        basis.forecast()
    }

    /// Tells the timeline and the progress callback how things stand.
    pub fn publish(&mut self, control: &Control, dir: Option<&Directory>) {
        self.note_moment(control, dir);
        control.publish(|progress| {
            (progress.lower_bound, progress.best) = (self.proved(), self.best());
            (progress.states_expanded, progress.states_stored) =
                (self.states_expanded, self.states_stored);
            (progress.disk_bytes, progress.disk_limit) =
                (dir.map_or(0, Directory::used), dir.and_then(Directory::limit));
            progress.route = self.route.as_ref().map(Lurd::shared);
            progress.forecast = self.forecast(control.elapsed(), dir);
            progress.elapsed = self.spent(Duration::ZERO);
        });
    }

    /// `dir` is given if it holds this search.
    pub fn report(&self, level: &Level, this_run: Duration, dir: Option<&Directory>) -> Report {
        let status = match (self.finished, &self.route) {
            (false, _) => Status::Stopped,
            (true, None) => Status::Unsolvable,
            (true, Some(_)) if self.objective == Objective::Any => Status::Solved,
            (true, Some(_)) => Status::Optimal,
        };
        let (cause, squares) = (status == Status::Unsolvable).then(|| Cause::of(level)).unzip();
        Report {
            position: self.label.position,
            title: self.label.title.clone(),
            status,
            objective: self.objective,
            route: self.route(level),
            initial: self.initial,
            lower_bound: self.proved(),
            reason: self
                .reason
                .clone()
                .or_else(|| (!self.finished).then(|| "the run was killed".to_owned())),
            cause,
            squares: squares.unwrap_or_default(),
            optimal_routes: self.optimal_routes,
            limit: self.stopped_by,
            forecast: self.forecast(this_run, dir),
            states_expanded: self.states_expanded,
            states_stored: self.states_stored,
            peak_disk_bytes: self.peak_disk_bytes.max(dir.map_or(0, Directory::peak)),
            elapsed: self.spent(this_run),
            work_dir: dir.map(|dir| dir.path().to_owned()),
        }
    }
}
