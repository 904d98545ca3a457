<?php

declare(strict_types=1);

final class EntriesTest extends TestCase
{
    public function testBookingReturnsTheEntry(): void
    {
        $response = $this->book(1, 2800, '2025-03-14T09:30:00Z');

        $this->assertSame(201, $response->status);
        $this->assertSame(2800, $response->data['total_amount']);
    }

    public function testAnOrderIsBookedOnce(): void
    {
        $this->book(1, 2800, '2025-03-14T09:30:00Z');
        $this->book(1, 2800, '2025-03-14T09:30:00Z');

        $this->assertSame([1], $this->orderIds('2025-03-01', '2025-03-31'));
    }

    public function testBadEntriesAreRefused(): void
    {
        $this->assertSame(400, $this->book(1, -5, '2025-03-14T09:30:00Z')->status);
        $this->assertSame(400, $this->book(1, 2800, '2025-02-30T09:30:00Z')->status);
    }

    public function testStatementListsThePeriodOldestFirst(): void
    {
        $this->book(1, 950, '2025-02-27T12:00:00Z');
        $this->book(2, 1400, '2025-03-20T12:00:00Z');
        $this->book(3, 6800, '2025-03-01T08:00:00Z');
        $this->book(4, 1200, '2025-04-02T12:00:00Z');

        $this->assertSame([3, 2], $this->orderIds('2025-03-01', '2025-03-31'));
    }

    private function orderIds(string $from, string $to): array
    {
        return array_column($this->get('/entries', ['from' => $from, 'to' => $to])->data['entries'], 'order_id');
    }
}
