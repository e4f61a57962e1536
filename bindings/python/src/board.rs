//! Levels: reading, building, checking a route, and drawing.

use std::sync::Mutex;

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;
use sokolean::{
    Animation, Collection, Entry, Grid, Level, Mark, Note, Picture, Position, Route, Tile,
};

use crate::wait::bad_input;

#[pyclass(frozen, eq, module = "sokolean._native")]
#[derive(PartialEq)]
pub struct Board(pub Level);

type Mask<'py> = Bound<'py, PyArray2<bool>>;

#[pymethods]
impl Board {
    /// From what `__getnewargs__` gave, which is all that pickling needs.
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        serde_json::from_str(json).map(Self).map_err(bad_input)
    }

    fn __getnewargs__(&self) -> PyResult<(String,)> {
        Ok((serde_json::to_string(&self.0).map_err(bad_input)?,))
    }

    #[staticmethod]
    fn parse(py: Python, text: &str) -> PyResult<Self> {
        py.detach(|| text.parse()).map(Self).map_err(bad_input)
    }

    #[staticmethod]
    fn build(
        walls: PyReadonlyArray2<bool>,
        goals: Vec<Position>,
        boxes: Vec<Position>,
        player: Position,
    ) -> PyResult<Self> {
        let walls = walls.as_array();
        let mut tiles = Grid::new(walls.ncols(), walls.nrows(), Tile::Floor);
        for ((row, column), _) in walls.indexed_iter().filter(|(_, is_wall)| **is_wall) {
            tiles[(column, row)] = Tile::Wall;
        }
        for at in goals {
            if tiles.get(at) != Some(&Tile::Floor) {
                return Err(bad_input(format!("the goal at (column, row) {at:?} is on a wall")));
            }
            tiles[at] = Tile::Goal;
        }
        Level::new(tiles, boxes, player).map(Self).map_err(bad_input)
    }

    fn walls_and_goals<'py>(&self, py: Python<'py>) -> (Mask<'py>, Mask<'py>) {
        let (tiles, size) = (self.0.tiles(), (self.0.tiles().height(), self.0.tiles().width()));
        let mask = |tile| Array2::from_shape_fn(size, |(row, column)| tiles[(column, row)] == tile);
        (mask(Tile::Wall).into_pyarray(py), mask(Tile::Goal).into_pyarray(py))
    }

    fn title(&self) -> Option<&str> {
        self.0.title()
    }

    fn boxes(&self) -> Vec<Position> {
        self.0.boxes().to_vec()
    }

    fn player(&self) -> Option<Position> {
        self.0.player()
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    /// The route's legal steps in LURD, its metrics as JSON, and why it is no solution.
    fn verify(&self, py: Python, route: &str) -> PyResult<(String, String, Option<String>)> {
        py.detach(|| {
            let verdict = sokolean::verify(&self.0, route).map_err(bad_input)?;
            let metrics = serde_json::to_string(&verdict.route.metrics()).map_err(bad_input)?;
            Ok((verdict.route.to_string(), metrics, verdict.reason))
        })
    }

    /// `marks` has the squares that are at fault, unmoved, unused and dead, each with its words.
    fn svg(&self, marks: Vec<(String, Vec<Position>)>) -> PyResult<String> {
        let kinds = [Mark::AtFault, Mark::Unmoved, Mark::Unused, Mark::Dead];
        let marked = marks.into_iter().zip(kinds).filter(|((_, squares), _)| !squares.is_empty());
        let notes =
            marked.map(|((text, squares), mark)| Note { text, marked: Some((mark, squares)) });
        let mut svg = Vec::new();
        Picture::new(&self.0).notes(&Vec::from_iter(notes)).write_svg(&mut svg)?;
        Ok(String::from_utf8(svg)?)
    }

    fn html(&self, route: &str, caption: &str) -> PyResult<String> {
        let (route, mut page) = (Route::parse(&self.0, route).map_err(bad_input)?, Vec::new());
        let animation = Animation::new(&self.0, &route);
        animation.and_then(|it| it.caption(caption).write_html(&mut page)).map_err(bad_input)?;
        Ok(String::from_utf8(page)?)
    }
}

/// The levels of a file: each with its position, its stored routes and its warnings.
#[pyclass(frozen, module = "sokolean._native")]
pub struct Entries(Mutex<sokolean::Entries>);

type Read = (Board, usize, Vec<String>, Vec<String>);

#[pymethods]
impl Entries {
    #[new]
    fn new(py: Python, name: &str, bytes: &[u8]) -> PyResult<Self> {
        let file = py.detach(|| Collection::from_bytes(name, bytes)).map_err(bad_input)?;
        Ok(Self(Mutex::new(file.entries())))
    }

    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&self) -> PyResult<Option<Read>> {
        let next = self.0.lock().map_err(bad_input)?.next();
        let Some(Entry { level, position, routes, warnings, .. }) = next else { return Ok(None) };
        let routes = routes.into_iter().map(|route| route.moves).collect();
        Ok(Some((Board(level.map_err(bad_input)?), position, routes, warnings)))
    }
}
