//! Joining two halves of a route, where members of opposite directions hold the same state.

use super::member::Member;
use super::tree::Tree;
use super::width::join;
use super::workspace::Workspace;
use crate::board::Push;
use crate::board::geometry::Geometry;
use crate::parallel;

/// A route through a state that a tree has just reached, and another member holds from the other
/// end.
pub fn meet(geometry: &Geometry, members: &mut [(Member, u64)]) -> Option<Vec<Push>> {
    let route = parallel::map(&*members, |(member, _)| {
        let tree = member.tree()?;
        let rest = |(other, _): &(Member, u64)| rest(geometry, tree, member.compared, other);
        let (id, rest) = members.iter().find_map(rest)?;
        let own = tree.pushes(&mut Workspace::new(geometry, 0), id);
        Some(join(tree.guide.direction, own, rest))
    });
    for (member, _) in members {
        member.compared = member.tree().map_or(0, |tree| tree.states.len());
    }
    route.into_iter().flatten().next()
}

/// A state of `tree`, from `first` on, that `other` holds from the other end; and its half.
fn rest(geometry: &Geometry, tree: &Tree, first: u32, other: &Member) -> Option<(u32, Vec<Push>)> {
    let direction = tree.guide.direction.opposite();
    let mut keys = (first..tree.states.len()).map(|id| (id, tree.states.key(id)));
    if let Some((width, grid)) = other.width.as_ref().zip(geometry.grid.as_ref()) {
        keys.find_map(|(id, key)| Some((id, width.half(grid, direction, key)?)))
    } else {
        let other = other.tree().filter(|other| other.guide.direction == direction)?;
        let (id, found) = keys.find_map(|(id, key)| Some((id, other.states.find(key)?)))?;
        Some((id, other.pushes(&mut Workspace::new(geometry, 0), found)))
    }
}
