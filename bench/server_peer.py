"""implicit's ALS behind FastAPI, for server.py. It keeps writes in memory and never uses them."""

import json
import os
import pickle
from pathlib import Path

from fastapi import FastAPI, Request, Response

model, matrix, row_of, items = pickle.loads(Path(os.environ["PEER_MODEL"]).read_bytes())
histories = [matrix[row] for row in range(matrix.shape[0])]  # sliced once, not in each request
received: list[object] = []
app = FastAPI()


@app.get("/api/recommend/{user}")
async def recommend(user: str, n: int = 10) -> Response:
    best, _ = model.recommend(row_of[user], histories[row_of[user]], N=n)
    return Response(json.dumps([items[at] for at in best.tolist()]), media_type="application/json")


@app.post("/api/feedback")
async def insert(request: Request) -> Response:
    received.extend(await request.json())
    return Response('{"RowAffected": 1}', media_type="application/json")
