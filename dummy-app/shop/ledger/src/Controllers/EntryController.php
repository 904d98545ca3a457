<?php

declare(strict_types=1);

namespace Ledger\Controllers;

use Ledger\Http\Request;
use Ledger\Http\Response;
use Ledger\Services\EntryService;

final class EntryController
{
    public function __construct(private readonly EntryService $entries)
    {
    }

    public function index(Request $request): Response
    {
        $from = $request->date('from', 'Y-m-d');
        $to = $request->date('to', 'Y-m-d');

        return new Response(['entries' => $this->entries->statement($from, $to)]);
    }

    public function store(Request $request): Response
    {
        $entry = $this->entries->book(
            $request->positiveInt('order_id'),
            $request->positiveInt('total_amount'),
            $request->date('booked_at', 'Y-m-d\TH:i:s\Z'),
        );

        return new Response($entry, 201);
    }
}
