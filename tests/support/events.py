"""Events made by hand, as a faulty service, a bank or a forger would send them."""

from datetime import UTC, datetime
from itertools import chain

from kyc_shared.events.envelope import encode
from kyc_shared.ids import new_id
from kyc_shared.messaging import kafka
from kyc_shared.messaging.publisher import Outgoing


def outgoing(subject, data, tenant="default", environment="sandbox", event_id=None):
    event_id = event_id or new_id("evt")
    body = encode(
        data,
        event_id=event_id,
        tenant=tenant,
        subject=subject,
        time=datetime.now(UTC),
        service="test",
        environment=environment,
    )
    return Outgoing(event_id, data.route()[0], subject, body)


async def send_raw(settings, topic, subject, body, headers=()):
    async with kafka.new_producer(settings) as producer:
        await producer.send_and_wait(topic, body, key=subject.encode(), headers=list(headers))


async def read_topics(settings, topics):
    """Every record that these topics hold now."""
    records = []
    async with kafka.new_consumer(settings, None) as consumer:
        consumer.subscribe(topics)
        while not consumer.assignment():
            records += chain(*(await consumer.getmany(timeout_ms=100)).values())
        for partition, end in (await consumer.end_offsets(list(consumer.assignment()))).items():
            while await consumer.position(partition) < end:
                records += (await consumer.getmany(partition, timeout_ms=100)).get(partition, [])
    return records
