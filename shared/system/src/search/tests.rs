use fastrand::Rng;

use super::*;

/// Clusters that bill whole nodes beyond their free room, so that the cost of a set is not the sum of its parts.
struct Case {
    sizes: Vec<u64>,
    /// Free cores, cores of a node, the price of a node, and the most nodes.
    clusters: Vec<(u64, u64, u64, u64)>,
    choices: Vec<Vec<Choice>>,
    flows: Vec<Flow>,
    routes: HashMap<(usize, usize), Route>,
}

impl Case {
    fn new(seed: u64, components: usize, clusters: usize) -> Self {
        let mut random = Rng::with_seed(seed);
        let choice = |cluster| Choice { cluster, needs_room: true, ..Choice::default() };
        let choices = (0..components).map(|_| (0..clusters).filter(|_| random.u8(..8) > 0).map(choice).collect());
        let choices = choices.collect();
        let flows = (1..components + 2).map(|at| Flow {
            from: random.usize(..at.min(components)),
            to: at % components,
            sent: random.u64(..400_000),
            replies: random.u64(..800_000),
        });
        let flows = flows.collect();
        let pairs = (0..clusters).flat_map(|from| (0..clusters).map(move |to| (from, to)));
        let routes = pairs.filter_map(|pair| {
            let prices = [Some(random.u64(..90_000)), Some(random.u64(..90_000))];
            (random.u8(..3) > 0).then(|| (pair, Route { free: random.u64(300_000..3_000_000), prices }))
        });
        let routes = routes.collect();
        let sizes = (0..components).map(|_| random.u64(1..9)).collect();
        let most = components as u64;
        let cluster = |_| (random.u64(..8), 4 << random.u32(..3), random.u64(100_000..600_000), random.u64(1..=most));
        Self { clusters: (0..clusters).map(cluster).collect(), sizes, choices, flows, routes }
    }

    fn nodes(&self, cluster: usize, set: u64) -> Option<u64> {
        let (free, size, price, most) = self.clusters[cluster];
        let cores: u64 = self.sizes.iter().enumerate().filter(|(at, _)| set >> at & 1 == 1).map(|(_, it)| it).sum();
        Some(cores.saturating_sub(free).div_ceil(size)).filter(|nodes| *nodes <= most).map(|nodes| nodes * price)
    }

    /// The bill of a placement, by other code than the search's.
    fn bill(&self, placed: &[usize]) -> Option<f64> {
        let mut bill = 0.0;
        for cluster in 0..self.clusters.len() {
            let set = placed.iter().enumerate().filter(|(_, it)| **it == cluster).map(|(at, _)| 1 << at).sum();
            bill += self.nodes(cluster, set)? as f64;
        }
        let pair = |flow: &Flow| (placed[flow.from], placed[flow.to]);
        for flow in self.flows.iter().filter(|flow| pair(flow).0 != pair(flow).1) {
            let route = self.routes.get(&pair(flow))?;
            let load: u64 = self.flows.iter().filter(|it| pair(it) == pair(flow)).map(|it| it.sent + it.replies).sum();
            let priced = flow.sent * route.prices[0]? + flow.replies * route.prices[1]?;
            bill += (load <= route.free).then_some(priced as f64 * 3_600.0 / 1_073_741_824.0)?;
        }
        Some(bill)
    }

    fn exhaustive(&self, placed: &mut Vec<usize>) -> Option<f64> {
        let Some(choices) = self.choices.get(placed.len()) else { return self.bill(placed) };
        let bills = choices.iter().filter_map(|choice| {
            placed.push(choice.cluster);
            let bill = self.exhaustive(placed);
            placed.pop();
            bill
        });
        bills.min_by(f64::total_cmp)
    }

    fn solve(&self) -> Option<(Score, Vec<usize>)> {
        let nodes = |cluster, set| self.nodes(cluster, set).map(Some);
        let (choices, flows, routes) = (self.choices.clone(), self.flows.clone(), self.routes.clone());
        Problem { choices, flows, routes, nodes: &nodes }.solve()
    }
}

#[test]
fn on_small_graphs_the_plan_is_within_two_percent_of_exhaustive_search() {
    let (mut worst, mut parted, mut impossible) = (1.0_f64, 0, 0);
    for seed in 0..400 {
        let case = Case::new(seed, 2 + seed as usize % 6, 2 + seed as usize / 6 % 4);
        let (plan, best) = (case.solve(), case.exhaustive(&mut Vec::new()));
        assert_eq!(plan.is_some(), best.is_some(), "seed {seed}");
        let Some(((score, placed), best)) = plan.zip(best) else {
            impossible += 1;
            continue;
        };
        let bill = case.bill(&placed).unwrap();
        assert!(bill <= best * 1.02, "seed {seed}: {bill} against {best}");
        worst = worst.max(bill / best.max(1.0));
        parted += u32::from(score.parted > 0);
    }
    println!("worst ratio {worst}; {parted} plans part a link; {impossible} graphs have no plan");
    assert!(parted > 50 && impossible > 10, "the cases are too easy: {parted}, {impossible}");
}

#[test]
fn the_largest_graph_gets_a_sound_plan_within_the_budget() {
    for seed in 0..3 {
        let mut case = Case::new(seed, 50, 12);
        case.clusters[0].3 = 100;
        case.choices.iter_mut().for_each(|all| all.push(Choice { needs_room: true, ..Choice::default() }));
        let (_, placed) = case.solve().unwrap();
        assert!(case.bill(&placed).unwrap() <= case.bill(&[0; 50]).unwrap());
    }
}

#[test]
fn a_forbidden_component_takes_along_what_cannot_part_or_else_stays() {
    let here = Choice { stays: true, ..Choice::default() };
    let there = Choice { cluster: 1, needs_room: true, ..Choice::default() };
    let plan = |caller: Vec<Choice>, free: Option<u64>| {
        let routes = free.map(|free| ((0, 1), Route { free, prices: [Some(0); 2] })).into_iter().collect();
        let choices = vec![caller, vec![Choice { forbidden: true, ..here }, there], vec![here, there]];
        let flows = vec![Flow { from: 0, to: 1, sent: 10, replies: 5 }];
        Problem { choices, flows, routes, nodes: &|_, set| Some(Some(set.count_ones().into())) }.solve().unwrap().1
    };
    assert_eq!(plan(vec![here, there], None), [1, 1, 0]);
    assert_eq!(plan(vec![here, there], Some(15)), [0, 1, 0]);
    assert_eq!(plan(vec![here, there], Some(14)), [1, 1, 0]);
    assert_eq!(plan(vec![here], None), [0, 0, 0]);
}
