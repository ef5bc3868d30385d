"""Takes a job's batches to the replicas' devices, ahead of the steps that need them."""

import tensorflow as tf

from common.training import machine
from common.training.batching import Share
from common.training.devices import Cluster
from common.training.job import Job

_STEPS_AHEAD = 2


def distributed_batches(
    job: Job, steps: range, cluster: Cluster
) -> tf.distribute.DistributedIterator:
    """Gives, for each of `steps`, every local replica's batch on that replica's device."""

    def workers_batches(context: tf.distribute.InputContext) -> tf.data.Dataset:
        count = cluster.replicas // context.num_input_pipelines
        first = context.input_pipeline_id * count
        shares = [Share(first + own, cluster.replicas, cluster.xla) for own in range(count)]
        return host_batches(job, steps, shares)

    # Every replica has a batch at every step, so they need not ask one another whether they do.
    cluster.strategy.extended.experimental_enable_get_next_as_optional = False
    options = tf.distribute.InputOptions(
        experimental_fetch_to_device=True, experimental_per_replica_buffer_size=_STEPS_AHEAD
    )
    batches = iter(cluster.strategy.distribute_datasets_from_function(workers_batches, options))
    # Making that has TensorFlow tell the allocator to give all freed memory back at once.
    machine.reuse_freed_memory()
    return batches


def host_batches(job: Job, steps: range, shares: list[Share]) -> tf.data.Dataset:
    """For each step, a batch for each share in turn, which is how a strategy deals them out."""
    numbers = tf.data.Dataset.range(steps.start, steps.stop)
    datasets = [job.dataset(numbers, share) for share in shares]
    batches = datasets[0]
    if len(datasets) > 1:
        turns = tf.data.Dataset.range(len(datasets)).repeat()
        batches = tf.data.Dataset.choose_from_datasets(datasets, turns)
    options = tf.data.Options()
    # Batches are made side by side already, and the threads within an operation are the step's.
    options.threading.max_intra_op_parallelism = 1
    return batches.with_options(options)
