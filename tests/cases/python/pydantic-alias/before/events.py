from aiokafka import AIOKafkaProducer
from pydantic import BaseModel, Field


class Event(BaseModel):
    async def send(self, producer: AIOKafkaProducer):
        await producer.send_and_wait("orders", self.model_dump_json(by_alias=True).encode())


class OrderPlaced(Event):
    total: int
    user_id: str = Field()
