export class OrdersClient {
  constructor(baseUrl) {
    this.baseUrl = baseUrl;
  }

  async place(email, lines) {
    const items = lines.map(({ product, quantity }) => ({ sku: product.sku, unit_price: product.price, quantity }));
    const response = await fetch(`${this.baseUrl}/orders`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ email, items }),
      signal: AbortSignal.timeout(10_000),
    });
    if (!response.ok) throw new Error(`orders service answered ${response.status}: ${await response.text()}`);
    return response.json();
  }
}
