package jobs

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/jackc/pgx/v5"
)

// A row of a stream holds up to piecesPerRow reads of pieceBytes.
const pieceBytes, piecesPerRow = 32 << 10, 32

// stream returns one end of a connection between the gateway and a job's worker. Its bytes pass through numbered
// rows, so it outlasts a short outage of the database. Call closed to end it.
func (d *database) stream(ctx context.Context, job ID, atGateway bool) (conn net.Conn, closed func()) {
	ctx, cancel := context.WithCancel(ctx)
	conn, ours := net.Pipe()
	context.AfterFunc(ctx, func() { ours.Close() })
	pieces := make(chan []byte, piecesPerRow)
	var pumps sync.WaitGroup
	for _, pump := range []func() error{
		func() error { return readPieces(ctx, ours, pieces) },
		func() error { return d.send(ctx, job, atGateway, pieces) },
		func() error { return d.receive(ctx, job, !atGateway, ours) },
	} {
		pumps.Go(func() {
			defer cancel()
			if err := pump(); ctx.Err() == nil {
				d.log.Debug("a job's stream has ended", "job", job, "error", err)
			}
		})
	}
	return conn, func() {
		cancel()
		pumps.Wait()
	}
}

func streamKey(job ID, toWorker bool) string { return fmt.Sprint(job, "/", toWorker) }

func readPieces(ctx context.Context, from net.Conn, pieces chan<- []byte) error {
	for buffer := make([]byte, pieceBytes); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return err
		}
		select {
		case pieces <- append([]byte(nil), buffer[:n]...):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// send stores all the pieces that wait as one row.
func (d *database) send(ctx context.Context, job ID, toWorker bool, pieces <-chan []byte) error {
	for seq := 0; ; seq++ {
		var data []byte
		select {
		case data = <-pieces:
		case <-ctx.Done():
			return ctx.Err()
		}
		for range min(len(pieces), piecesPerRow-1) {
			data = append(data, <-pieces...)
		}
		if _, err := d.exec(ctx, `WITH sent AS (INSERT INTO worker_streams (job, to_worker, seq, data) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING)
			SELECT pg_notify($5, $6)`, job, toWorker, seq, data, channel, streamKey(job, toWorker)); err != nil {
			return err
		}
	}
}

// receive deletes a row only after it has been passed on, so that a lost answer loses no byte.
func (d *database) receive(ctx context.Context, job ID, toWorker bool, to net.Conn) error {
	seq := 0
	return d.poll(ctx, streamKey(job, toWorker), func() (bool, error) {
		for {
			var rows [][]byte
			err := retry(ctx, func() (err error) {
				rows, err = collect(ctx, d.pool, pgx.RowTo[[]byte], `
					WITH passed AS (DELETE FROM worker_streams WHERE job = $1 AND to_worker = $2 AND seq < $3)
					SELECT substring(data FOR $4) FROM worker_streams WHERE job = $1 AND to_worker = $2 AND seq >= $3 AND seq < $3 + 8 ORDER BY seq`,
					job, toWorker, seq, pieceBytes*piecesPerRow)
				return err
			})
			if err != nil || len(rows) == 0 {
				return false, err
			}
			for _, data := range rows {
				if _, err := to.Write(data); err != nil {
					return false, err
				}
				seq++
			}
		}
	})
}
