//! Joining neighbouring bins that have too few reads to stand alone.

/// Numbers the bins by pool, from 0. A pool closes once it has `least` reads, and never spans two
/// `groups`. What is left at the end of a group joins the pool before it.
pub fn pools(reads: &[f64], groups: &[u32], least: f64) -> Vec<u32> {
    let mut numbers = Vec::with_capacity(reads.len());
    let mut pool = 0;
    for group in groups.chunk_by(|a, b| a == b) {
        let (first, mut opened, mut sum) = (pool, numbers.len(), 0.0);
        for bin in reads.iter().skip(opened).take(group.len()) {
            numbers.push(pool);
            sum += bin;
            if sum >= least {
                (pool, opened, sum) = (pool + 1, numbers.len(), 0.0);
            }
        }
        if pool == first {
            pool += 1;
        } else {
            numbers[opened..].fill(pool - 1);
        }
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_sparse_bins_are_joined_and_only_within_a_group() {
        let reads = [50.0, 10.0, 4.0, 4.0, 4.0, 1.0, 30.0, 2.0, 3.0, 3.0, 20.0];
        let groups = [0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2];
        assert_eq!(pools(&reads, &groups, 10.0), [0, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5]);
    }
}
