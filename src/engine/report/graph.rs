//! The two questions that links raise about their graph. Both take linear time, with no recursion.

/// For each node, the nodes that it points to.
pub(super) struct Graph(pub(super) Vec<Vec<usize>>);

impl Graph {
    pub(super) fn targets(&self, node: usize) -> &[usize] {
        self.0.get(node).map_or(&[], Vec::as_slice)
    }

    /// For each node, the fewest steps that lead to it from any of `starts`.
    pub(super) fn distances(&self, starts: impl IntoIterator<Item = usize>) -> Vec<Option<usize>> {
        let mut distances = vec![None; self.0.len()];
        let mut queue: std::collections::VecDeque<_> =
            starts.into_iter().map(|it| (it, 0)).collect();
        while let Some((node, distance)) = queue.pop_front() {
            if let Some(slot @ None) = distances.get_mut(node) {
                *slot = Some(distance);
                queue.extend(self.targets(node).iter().map(|&next| (next, distance + 1)));
            }
        }
        distances
    }

    pub(super) fn reversed(&self) -> Self {
        let mut sources = vec![Vec::new(); self.0.len()];
        for (node, targets) in self.0.iter().enumerate() {
            for &target in targets {
                if let Some(sources) = sources.get_mut(target) {
                    sources.push(node);
                }
            }
        }
        Self(sources)
    }

    /// The strongly connected components, by Kosaraju's method: each cycle, and each node that is
    /// in none. A component comes after all those that it points to.
    pub(super) fn components(&self) -> Vec<Vec<usize>> {
        let mut is_taken = vec![false; self.0.len()];
        let mut components = Vec::new();
        for start in self.reversed().postorder().into_iter().rev() {
            let (mut members, mut stack) = (Vec::new(), vec![start]);
            while let Some(node) = stack.pop() {
                if let Some(is_taken @ false) = is_taken.get_mut(node) {
                    *is_taken = true;
                    members.push(node);
                    stack.extend(self.targets(node));
                }
            }
            if !members.is_empty() {
                components.push(members);
            }
        }
        components
    }

    /// For each node, the position of its component among `components`.
    pub(super) fn membership(&self, components: &[Vec<usize>]) -> Vec<usize> {
        let mut membership = vec![0; self.0.len()];
        for (position, members) in components.iter().enumerate() {
            for &node in members {
                if let Some(slot) = membership.get_mut(node) {
                    *slot = position;
                }
            }
        }
        membership
    }

    fn postorder(&self) -> Vec<usize> {
        let mut is_seen = vec![false; self.0.len()];
        let mut visit = |node: usize| {
            let was_seen = std::mem::replace(is_seen.get_mut(node)?, true);
            (!was_seen).then(|| (node, self.targets(node).iter()))
        };
        let (mut order, mut stack) = (Vec::with_capacity(self.0.len()), Vec::new());
        for start in 0..self.0.len() {
            stack.extend(visit(start));
            while let Some((node, rest)) = stack.last_mut() {
                match rest.next() {
                    Some(&next) => stack.extend(visit(next)),
                    None => {
                        order.push(*node);
                        stack.pop();
                    }
                }
            }
        }
        order
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn components_are_the_nodes_that_reach_each_other(targets in vec(vec(0..9_usize, 0..3), 9)) {
            let graph = Graph(targets);
            let membership = graph.membership(&graph.components());
            let reaches = |from, to: usize| graph.distances([from])[to].is_some();
            for (a, b) in (0..9).flat_map(|a| (0..9).map(move |b| (a, b))) {
                prop_assert_eq!(membership[a] == membership[b], reaches(a, b) && reaches(b, a));
                prop_assert!(!reaches(a, b) || membership[a] >= membership[b]);
            }
        }
    }
}
