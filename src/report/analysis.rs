//! What a level has to spare.

use crate::board::Board;
use crate::game::Game;
use crate::level::{Grid, Level, Position};
use crate::route::Route;

/// The squares that a level or its route makes no use of, each kind in reading order.
///
/// The *floor* is where the player could walk if there were no boxes. What needs the floor is `None`
/// for a level without one player, and for one past the solver's limits.
///
/// ```
/// use sokolean::{Analysis, Level, Route};
///
/// let level: Level = "#######\n#@$. *#\n#######".parse()?;
/// let analysis = Analysis::new(&level, Some(&Route::parse(&level, "R")?));
/// assert_eq!(analysis.unmoved_boxes, Some(vec![(5, 1)]));
/// assert_eq!(analysis.unused_squares, Some(vec![(4, 1)]));
/// assert_eq!(analysis.dead_squares, Some(vec![(1, 1)]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Analysis {
    /// The boxes that the route never moves. `None` without a route.
    pub unmoved_boxes: Option<Vec<Position>>,
    /// The floor that neither the route's player nor a box touches. `None` without a route.
    pub unused_squares: Option<Vec<Position>>,
    /// The floor from which a box, alone on the board, can reach no goal, wherever the player is.
    pub dead_squares: Option<Vec<Position>>,
}

impl Analysis {
    /// A route that cannot be played on the level counts as none.
    pub fn new(level: &Level, route: Option<&Route>) -> Self {
        let (board, played) =
            (Board::whole(level).ok(), route.and_then(|route| play(level, route)));
        let squares_from = |first: fn(&Board) -> usize| {
            let board = board.as_ref()?;
            let mut squares =
                Vec::from_iter(board.squares().skip(first(board)).map(|at| board.position(at)));
            squares.sort_by_key(|&(column, row)| (row, column));
            Some(squares)
        };
        let dead_squares = squares_from(Board::live);
        let Some((walked, end)) = played else { return Self { dead_squares, ..Self::default() } };
        // A push takes the player to the square that the box has left.
        let unmoved = level.boxes().iter().copied().filter(|&at| !walked[at]);
        let is_unused = |&at: &Position| !walked[at] && !end.has_box(at);
        Self {
            unmoved_boxes: Some(unmoved.collect()),
            unused_squares: squares_from(|_| 0)
                .map(|floor| floor.into_iter().filter(is_unused).collect()),
            dead_squares,
        }
    }
}

/// The squares that the player has stood on, and the game at the route's end.
fn play(level: &Level, route: &Route) -> Option<(Grid<bool>, Game)> {
    let mut game = Game::new(level).ok()?;
    let mut walked = Grid::new(level.tiles().width(), level.tiles().height(), false);
    walked[game.player()] = true;
    for step in route.steps() {
        game.step(step.direction).ok()?;
        walked[game.player()] = true;
    }
    Some((walked, game))
}
