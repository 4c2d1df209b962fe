//! Sets of block positions, as sorted lists that share their tails.
//!
//! Inside a thousand nested loops a thousand exits are waiting, and each block's set differs little from the last one's.

/// A list in [`Lists`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct List(Option<u32>);

#[derive(Clone, Copy)]
struct Cell {
    position: usize,
    rest: List,
    was_visited: bool,
}

#[derive(Default)]
pub struct Lists {
    cells: Vec<Cell>,
    /// Scratch space for `union`.
    front: Vec<usize>,
}

impl Lists {
    /// The lowest position, and the others.
    pub fn split_first(&self, list: List) -> Option<(usize, List)> {
        list.0.map(|index| &self.cells[index as usize]).map(|cell| (cell.position, cell.rest))
    }

    pub fn with(&mut self, list: List, position: usize) -> List {
        let single = self.prepend(position, List::default());
        self.union(list, single)
    }

    pub fn union(&mut self, mut a: List, mut b: List) -> List {
        while let (Some((x, after_x)), Some((y, after_y)), false) = (self.split_first(a), self.split_first(b), a == b) {
            self.front.push(x.min(y));
            a = if x <= y { after_x } else { a };
            b = if y <= x { after_y } else { b };
        }
        let mut list = List(a.0.or(b.0));
        while let Some(position) = self.front.pop() {
            list = self.prepend(position, list);
        }
        list
    }

    /// Visits a list's positions, up to the tail that an earlier visit has been through.
    pub fn visit_new(&mut self, mut list: List, mut visit: impl FnMut(usize)) {
        while let Some(cell) = list.0.map(|index| &mut self.cells[index as usize]).filter(|cell| !cell.was_visited) {
            visit(cell.position);
            (cell.was_visited, list) = (true, cell.rest);
        }
    }

    fn prepend(&mut self, position: usize, rest: List) -> List {
        self.cells.push(Cell { position, rest, was_visited: false });
        List(Some(self.cells.len() as u32 - 1))
    }
}
