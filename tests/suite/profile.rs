//! `profile`: which steps it reports, and that it changes no result.

use warpweft::{Profile, Result, Tensor, compile, current_device, profile};

use crate::support::assert_exact;

fn titles(profile: &Profile) -> Vec<&str> {
    profile.steps().iter().map(|step| &*step.title).collect()
}

on_every_device!(
    fn reports_each_step_that_runs_in_order() -> Result<()> {
        let x = Tensor::from([[1.0f32, -2.0], [3.0, 4.0]]);
        let y = x.matmul(&x).abs().cumsum(0);
        let plan = y.explain()?;
        let (values, profile) = profile(|| y.to_vec::<f32>());
        assert_eq!(values?, [5.0, 10.0, 20.0, 20.0]);
        assert_eq!(titles(&profile), plan.steps().iter().map(|it| &*it.title).collect::<Vec<_>>());

        let [product, scan] = profile.steps() else { panic!("{profile}") };
        assert_eq!((&*product.operations, scan.position), (&["abs".to_owned()][..], 1));
        assert_eq!(product.backend, current_device()?.backend().name());
        assert!(product.start + product.duration <= scan.start);
        assert!(scan.start + scan.duration <= profile.elapsed());
        Ok(())
    }
);

on_every_device!(
    fn steps_that_are_alike_share_a_row() -> Result<()> {
        let halve = compile(|[x]| [x * 0.5]);
        let (last, profile) = profile(|| {
            (0..3).fold(Tensor::from([8.0f32, 16.0]), |x, _| halve.call::<1>([x])[0].clone())
        });
        assert_exact("halved", &last, &[1.0f32, 2.0]);
        let table = profile.to_string();
        let [_, row, _, _] = table.lines().collect::<Vec<_>>()[..] else { panic!("{table}") };
        let cells: Vec<&str> = row.split_whitespace().collect();
        assert_eq!((cells[2], &cells[5..]), ("3", &["elementwise", "[2]:", "mul"][..]), "{table}");
        Ok(())
    }
);

on_every_device!(
    fn sees_only_its_own_work_and_passes_faults_on() {
        let x = Tensor::from([1, 2, 3]);
        let ((fault, inner), outer) = profile(|| {
            let inner = profile(|| x.take(Tensor::from([0, 7]), 0).to_vec::<i32>());
            assert_exact("between", &-&x, &[-1, -2, -3]);
            inner
        });
        assert_exact("afterwards", &x.sum(0), &[6]);
        assert!(fault.unwrap_err().to_string().contains("index 7"));
        assert_eq!([titles(&inner), titles(&outer)], [["elementwise [2]"], ["elementwise [3]"]]);
    }
);
