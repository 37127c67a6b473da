//! Scores as they add up, by note id or by document.
//!
//! A common word is in most notes, and whether one has been met before cannot be predicted. So the
//! arrays are dense, and nothing here branches on it.

/// Keys in the order in which they were first met.
pub struct Keys {
    keys: Vec<u32>,
    pub len: usize,
}

impl Keys {
    fn new(most: usize) -> Self {
        let keys = vec![0; most + 1];
        Self { keys, len: 0 }
    }

    #[inline(always)]
    fn push_if(&mut self, key: usize, new: bool) {
        self.keys[self.len] = key as u32;
        self.len += usize::from(new);
    }

    /// The keys, in that order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.keys[..self.len].iter().map(|&key| key as usize)
    }
}

/// The accumulator of a query's scores, clause by clause.
pub struct Tally {
    /// For the clause at hand: the best share in each field, and the keys that have one.
    best: Vec<[f32; 2]>,
    pub touched: Keys,
    pub scores: Vec<f32>,
    /// How many of the required clauses each has.
    pub required: Vec<u8>,
    pub matched: Keys,
}

impl Tally {
    /// An empty tally for the keys below `keys`.
    pub fn new(keys: usize) -> Self {
        Self {
            best: vec![[0.0; 2]; keys],
            touched: Keys::new(keys),
            scores: vec![0.0; keys],
            required: vec![0; keys],
            matched: Keys::new(keys),
        }
    }

    /// Records a score for the current clause in one field, keeping the best. `share` must be above
    /// zero.
    #[inline(always)]
    pub fn offer(&mut self, key: usize, field: usize, share: f32) {
        let best = &mut self.best[key];
        self.touched.push_if(key, best[0] + best[1] == 0.0);
        best[field] = best[field].max(share);
    }

    /// Adds the current clause's best scores, times `weight`, to the totals.
    pub fn end_clause(&mut self, weight: f32, required: bool) {
        for key in self.touched.iter() {
            let [first, second] = std::mem::take(&mut self.best[key]);
            self.matched.push_if(key, self.scores[key] == 0.0);
            self.scores[key] += (weight * (first + second)).max(f32::MIN_POSITIVE);
            self.required[key] += u8::from(required);
        }
        self.touched.len = 0;
    }
}
