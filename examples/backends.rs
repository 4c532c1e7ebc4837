//! Tries each backend in turn, and goes on past any that is missing.

use warpweft::{Backend, Device, Tensor, with_device};

fn main() -> warpweft::Result<()> {
    let host_data: Vec<f32> = (0..100u8).map(f32::from).collect();
    for backend in [Backend::Cpu, Backend::Cuda, Backend::Wgpu] {
        println!("Trying {backend}");
        match Device::open(backend) {
            Err(reason) => println!("{reason}\n"),
            Ok(device) => with_device(&device, || {
                println!("{device}");
                // Arithmetic sends the data to the device, and printing brings it back.
                let from_host = Tensor::from_slice(&host_data, [10, 10]) + 1;
                println!("Host data, plus 1:\n{}", from_host.eval()?);
                println!("A constant:\n{}\n", Tensor::full([10, 10], 0.5).eval()?);
                warpweft::Result::<()>::Ok(())
            })?,
        }
    }
    Ok(())
}
