#!/usr/bin/env python3
"""Submits a tournament over gRPC, and follows it to its end.

It needs the API's modules beside it. Generate them from the folder that holds `proto`:

    pip install grpcio-tools
    python -m grpc_tools.protoc -I proto --python_out=examples/grpc \\
        --grpc_python_out=examples/grpc proto/rookery/v1/*.proto
"""

import os
import sys

import grpc
from rookery.v1 import arbiter_pb2, arbiter_pb2_grpc, status_pb2
from rookery.v1.tournament_pb2 import Builtin, Engine, Tournament, Venue


def main(address: str, token: str) -> int:
    tournament = Tournament(
        name="from-python",
        configurations=[Venue(board="chess", rounds=5, time_control="nodes=1000", random_plies=4)],
        engines=[Engine(name=bot, builtin=Builtin(name=bot)) for bot in ("alphabeta", "greedy")],
    )
    metadata = [("authorization", f"Bearer {token}")]
    # For an arbiter with TLS: grpc.secure_channel(address, grpc.ssl_channel_credentials())
    with grpc.insecure_channel(address) as channel:
        arbiter = arbiter_pb2_grpc.ArbiterServiceStub(channel)
        submission = arbiter_pb2.SubmitTournamentRequest(tournament=tournament)
        status = arbiter.SubmitTournament(submission, metadata=metadata).status
        watch = arbiter_pb2.WatchTournamentRequest(id=status.id)
        for change in arbiter.WatchTournament(watch, metadata=metadata):
            status = change.status
            print(f"{status.games} of {status.games_planned} games", file=sys.stderr)
            if status.state not in (status_pb2.STATE_RUNNING, status_pb2.STATE_PAUSED):
                break
    for standing in status.standings:
        print(f"{standing.engine:12} {standing.elo:+5.0f} ± {standing.elo_error:.0f}")
    return 0 if status.state == status_pb2.STATE_FINISHED else 1


if __name__ == "__main__":
    if len(sys.argv) != 2 or "ROOKERY_TOKEN" not in os.environ:
        sys.exit("usage: ROOKERY_TOKEN=TOKEN submit.py HOST:PORT")
    try:
        sys.exit(main(sys.argv[1], os.environ["ROOKERY_TOKEN"].strip()))
    except grpc.RpcError as error:
        sys.exit(f"error: {error.details()}")
