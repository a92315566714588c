"""PyTorch's CUDA tensors, for pytest under `kcts exec`. These hold on a real GPU too."""

import copy
import io
import threading

import pytest
import torch
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode


def counting(*shape, dtype=torch.float32):
    return torch.arange(torch.Size(shape).numel(), dtype=dtype, device="cuda").view(shape)


def test_views_share_memory():
    x = counting(3, 4)
    x[1:, ::2].t().mul_(-1)
    assert x.tolist() == [[0, 1, 2, 3], [-4, 5, -6, 7], [-8, 9, -10, 11]]
    assert x.add_(1) is x
    assert (x.t() * 2).stride() == (1, 4)
    with pytest.raises(RuntimeError, match="refer to a single memory location"):
        x.view(-1)[1:].add_(x.view(-1)[:-1])


def test_conjugates_and_negatives_are_lazy():
    z = torch.tensor([[1 + 2j, 3 - 1j]], device="cuda")
    assert (z @ z.mH).item() == 15
    assert z.conj().cpu().tolist() == [[1 - 2j, 3 + 1j]]
    assert z.conj().imag.clone().tolist() == [[-2, 1]]
    assert z.clone().conj_physical_().tolist() == [[1 - 2j, 3 + 1j]]


@pytest.mark.filterwarnings("ignore:An output with one or more elements was resized")
@pytest.mark.parametrize("size", [0, 1, 6, 9])
def test_an_output_is_resized(size):
    out = torch.empty(size, device="cuda")
    assert torch.neg(counting(2, 3), out=out) is out
    assert out.tolist() == [[0, -1, -2], [-3, -4, -5]]


def test_composites_that_launch_kernels_themselves():
    out = torch.empty(0, device="cuda"), torch.empty(0, dtype=torch.int64, device="cuda")
    assert torch.mode(counting(5).clamp(max=2), out=out).values == 2
    assert counting(3).ldexp_(counting(3, dtype=torch.int32)).tolist() == [0, 2, 8]
    assert torch.ldexp(counting(3), counting(3, dtype=torch.int32)).tolist() == [0, 2, 8]
    assert_close(torch.kaiser_window(5, device="cuda").cpu(), torch.kaiser_window(5))


def test_scalars_do_not_widen():
    x = counting(4, dtype=torch.int8)
    assert_close(x % 3, torch.tensor([0, 1, 2, 0], dtype=torch.int8, device="cuda"))
    assert (x & 1).dtype == (1 - x).dtype == (x * torch.tensor(2)).dtype == torch.int8
    assert (x % 1.5).tolist() == [0, 1, 0.5, 0]


def test_devices_do_not_mix():
    x = counting(4)
    with pytest.raises(RuntimeError, match="Expected all tensors to be on the same device"):
        x + torch.ones(4)
    with pytest.raises(RuntimeError, match="device"):
        torch.ones(4)[x.long()]
    assert x[torch.tensor([3, 1])].tolist() == [3, 1]
    sums = torch._foreach_add([x, torch.ones(2)], 1)
    assert [each.device.type for each in sums] == ["cuda", "cpu"]
    assert torch.tril_indices(2, 2, device="cuda").is_cuda
    pinned = torch.empty(4, pin_memory=True).copy_(x)
    assert pinned.is_pinned()
    assert pinned.cuda(non_blocking=True).equal(x)


def test_random_numbers_follow_the_state_of_cuda():
    def draw(**options):
        noise = torch.randn(8, device="cuda", **options)
        return noise if options else torch.dropout(noise, 0.5, True)

    torch.manual_seed(1)
    cpu_state, first = torch.get_rng_state(), draw()
    state = torch.cuda.get_rng_state()
    with torch.random.fork_rng():
        second = draw()
    assert not first.equal(second)
    assert draw().equal(second)
    torch.cuda.set_rng_state(state)
    assert draw().equal(second)
    assert torch.get_rng_state().equal(cpu_state)
    own = torch.Generator("cuda")
    assert draw(generator=own.manual_seed(2)).equal(draw(generator=own.manual_seed(2)))
    with pytest.raises(RuntimeError, match="Expected a 'cuda' device type for generator"):
        draw(generator=torch.Generator())


@pytest.mark.parametrize("option", ["foreach", "fused"])
def test_training_agrees_with_the_cpu(option):
    torch.manual_seed(0)
    nn = torch.nn
    model = nn.Sequential(nn.Conv1d(2, 4, 3), nn.SiLU(), nn.BatchNorm1d(4), nn.LayerNorm(6))
    model.extend([nn.Linear(6, 8), nn.RMSNorm(8)]).double()
    x, results = torch.randn(3, 2, 8, dtype=torch.float64), []
    for device in ("cpu", "cuda"):
        trained = copy.deepcopy(model).to(device)
        optimizer = torch.optim.AdamW(trained.parameters(), eps=1e-3, **{option: True})
        trained(x.to(device)).sin().sum().backward()
        optimizer.step()
        results.append([trained.state_dict(), [each.grad for each in trained.parameters()]])
    assert_close(*results, check_device=False)


def test_contexts_see_each_operator_once():
    x, seen = counting(2, 2), []

    class Watcher(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            seen.append(str(operator))
            return operator(*args, **kwargs or {})

    with Watcher():
        x.exp()
    assert seen == ["aten.exp.default"]
    with torch.autocast("cuda", torch.bfloat16):
        assert (x @ x).dtype == torch.bfloat16
    with torch.autocast("cpu"), torch.device("cuda"):
        assert (x @ torch.ones(2, 2)).dtype == torch.float32
    with torch.inference_mode():
        assert x.clone().add_(1).is_inference()
    assert torch.vmap(torch.func.grad(lambda row: row.dot(row)))(x).equal(2 * x)
    thread = threading.Thread(target=x.neg_)
    thread.start()
    thread.join()
    assert x[1, 1] == -3


def test_subclasses_and_custom_operators():
    class Marked(torch.Tensor):
        pass

    @torch.library.custom_op("checks::twice", mutates_args=(), device_types="cuda")
    def twice(x: torch.Tensor) -> torch.Tensor:
        return x + x

    assert type(counting(2).as_subclass(Marked) + 1) is Marked
    assert twice(counting(2)).tolist() == [0, 2]


def test_tensors_are_exchanged():
    x, file = counting(2, 3).t(), io.BytesIO()
    torch.save(x, file)
    file.seek(0)
    assert_close(torch.load(file), x, check_stride=True)
    holder = type("Holder", (), {"__cuda_array_interface__": x.__cuda_array_interface__})
    torch.as_tensor(holder(), device="cuda").add_(1)
    torch.from_dlpack(x).mul_(2)
    assert x[:, 0].tolist() == [2, 4, 6]


def test_streams_events_and_statistics():
    stream, start, end = torch.cuda.Stream(), *(torch.cuda.Event(True) for _ in range(2))
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    with torch.cuda.stream(stream):
        start.record()
        torch.empty(1024, device="cuda").record_stream(stream)
        end.record()
    torch.accelerator.synchronize()
    assert start.elapsed_time(end) >= 0
    assert torch.cuda.max_memory_allocated() == before + 4096
    assert torch.accelerator.max_memory_allocated() == before + 4096
    assert torch.cuda.memory_allocated() == before
    free, total = torch.cuda.mem_get_info()
    assert 0 < free <= total == torch.cuda.get_device_properties().total_memory


def test_a_graph_does_its_work_at_each_replay():
    x, total, graph = counting(4), torch.zeros(4, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total += (x * 2).flip(0)
        noise, largest = torch.rand_like(x), total.max(0)
    assert not total.any()
    graph.replay()
    first_noise = noise.clone()
    x.fill_(1)
    graph.replay()
    assert total.tolist() == [8, 6, 4, 2]
    assert (largest.values.item(), largest.indices.item()) == (8, 0)
    assert not noise.equal(first_noise)
