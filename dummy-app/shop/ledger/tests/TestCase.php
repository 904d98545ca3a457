<?php

declare(strict_types=1);

use Ledger\App;
use Ledger\Http\Request;
use Ledger\Http\Response;

/** Gives each test an app with an empty ledger. */
abstract class TestCase
{
    private string $file;
    private App $app;

    public function __construct()
    {
        $this->file = tempnam(sys_get_temp_dir(), 'ledger');
        $this->app = new App($this->file);
    }

    public function __destruct()
    {
        unlink($this->file);
    }

    protected function get(string $path, array $query = []): Response
    {
        return $this->app->handle(new Request('GET', $path, $query));
    }

    protected function book(int $orderId, int $totalAmount, string $bookedAt): Response
    {
        $entry = ['order_id' => $orderId, 'total_amount' => $totalAmount, 'booked_at' => $bookedAt];

        return $this->app->handle(new Request('POST', '/entries', $entry));
    }

    protected function assertSame(mixed $expected, mixed $actual): void
    {
        if ($expected !== $actual) {
            throw new AssertionError(sprintf('expected %s, got %s', json_encode($expected), json_encode($actual)));
        }
    }
}
