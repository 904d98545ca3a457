<?php

declare(strict_types=1);

final class MonthlyReportTest extends TestCase
{
    public function testSummaryAddsUpTheMonth(): void
    {
        $this->book(1, 2800, '2025-03-03T10:00:00Z');
        $this->book(2, 6800, '2025-03-21T16:45:00Z');
        $this->book(3, 950, '2025-04-01T08:00:00Z');

        $this->assertSame(
            ['month' => '2025-03', 'orders' => 2, 'revenue' => 9600, 'average_order' => 4800],
            $this->get('/reports/monthly', ['month' => '2025-03'])->data,
        );
    }

    public function testSummaryOfAQuietMonthIsZero(): void
    {
        $this->assertSame(
            ['month' => '2025-01', 'orders' => 0, 'revenue' => 0, 'average_order' => 0],
            $this->get('/reports/monthly', ['month' => '2025-01'])->data,
        );
    }

    public function testMonthMustBeValid(): void
    {
        $this->assertSame(400, $this->get('/reports/monthly', ['month' => '2025-13'])->status);
    }
}
