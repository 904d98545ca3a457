<?php

declare(strict_types=1);

namespace Ledger\Http;

final class Response
{
    public function __construct(public readonly array $data, public readonly int $status = 200)
    {
    }

    public function send(): void
    {
        http_response_code($this->status);
        header('Content-Type: application/json');
        echo json_encode($this->data, JSON_THROW_ON_ERROR), "\n";
    }
}
