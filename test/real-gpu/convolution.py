"""convolution.py torch|jax: a convolution and a product on the GPU. Fails if a library of the node's CUDA is loaded."""
import sys


def with_torch():
    import torch

    ones = torch.ones(1, 8, 32, 32, device="cuda")
    image = torch.nn.functional.conv2d(ones, torch.ones(8, 8, 3, 3, device="cuda"))[0, 0]
    return f"PyTorch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}", (image @ image).cpu().numpy()


def with_jax():
    import jax
    import jax.numpy as jnp

    image = jax.lax.conv(jnp.ones((1, 8, 32, 32)), jnp.ones((8, 8, 3, 3)), (1, 1), "VALID")[0, 0]
    assert {device.platform for device in image.devices()} == {"gpu"}
    return f"JAX {jax.__version__}", image @ image


title, result = {"torch": with_torch, "jax": with_jax}[sys.argv[1]]()
assert (result == 72 * 72 * 30).all(), result
with open("/proc/self/maps") as maps:
    files = {line.split()[-1] for line in maps}
foreign = sorted(it for it in files if it.startswith(("/opt/gpunode/", "/usr/local/cuda")))
cudnn = [it for it in files if "libcudnn" in it]
print(f"{title}: right result, {len(cudnn)} cuDNN files loaded, {len(foreign)} files of the node's CUDA", *foreign)
sys.exit(1 if foreign or not cudnn else 0)
