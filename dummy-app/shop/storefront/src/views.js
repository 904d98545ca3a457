import { cartLines, cartTotal, itemCount } from './cart.js';
import { html } from './html.js';
import { picture } from './pictures.js';

function money(pence) {
  return `£${(pence / 100).toFixed(2)}`;
}

function layout(title, cart, content) {
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title} · Fern &amp; Kettle</title>
  <link rel="stylesheet" href="/style.css">
</head>
<body>
  <header>
    <a class="brand" href="/">Fern &amp; Kettle</a>
    <a href="/cart">Cart (${itemCount(cart)})</a>
  </header>
  <main>
    <h1>${title}</h1>
    ${content}
  </main>
</body>
</html>`.toString();
}

function productCard(product) {
  return html`<li>
    ${picture(product)}
    <h2>${product.name}</h2>
    <p>${product.blurb}</p>
    <form method="post" action="/cart/add">
      <strong>${money(product.price)}</strong>
      <input type="hidden" name="sku" value="${product.sku}">
      <input type="number" name="quantity" value="1" min="1" max="9" aria-label="Quantity" required>
      <button>Add to cart</button>
    </form>
  </li>`;
}

function pageLinks({ page, pageCount }, query) {
  return Array.from({ length: pageCount }, (_, i) => {
    const link = new URLSearchParams({ q: query, page: i + 1 });
    return html`<a href="/?${link}" aria-current="${i + 1 === page ? 'page' : 'false'}">${i + 1}</a>`;
  });
}

export function cataloguePage(cart, results, query) {
  return layout(query ? `Results for “${query}”` : 'Good things for the kitchen and home', cart, html`
    <form role="search" action="/">
      <input type="search" name="q" value="${query}" placeholder="Mugs, linen, candles" aria-label="Search">
      <button>Search</button>
      <span>${results.total} ${results.total === 1 ? 'product' : 'products'}</span>
    </form>
    <ul class="products">${results.items.map(productCard)}</ul>
    <nav aria-label="Pages">${pageLinks(results, query)}</nav>`);
}

function cartRow({ product, quantity, amount }) {
  return html`<tr>
    <td>${product.name}</td>
    <td>${quantity} × ${money(product.price)}</td>
    <td>${money(amount)}</td>
    <td><form method="post" action="/cart/remove">
      <button class="quiet" name="sku" value="${product.sku}">Remove</button>
    </form></td>
  </tr>`;
}

export function cartPage(cart, problem = '') {
  if (itemCount(cart) === 0) return messagePage(cart, 'Your cart', 'There is nothing in it yet.');
  return layout('Your cart', cart, html`
    ${problem && html`<p role="alert">${problem}</p>`}
    <table>
      ${cartLines(cart).map(cartRow)}
      <tr><th colspan="2">Total, including VAT</th><th colspan="2">${money(cartTotal(cart))}</th></tr>
    </table>
    <form method="post" action="/checkout">
      <input type="email" name="email" placeholder="Email address" aria-label="Email address" required>
      <button>Place order</button>
    </form>`);
}

export function confirmationPage(order) {
  return messagePage({}, 'Thank you', `Order ${order.id} is placed for ${order.email}. It came to ${money(order.total)}.`);
}

export function messagePage(cart, title, message) {
  return layout(title, cart, html`<p>${message}</p><p><a href="/">Back to the shop</a></p>`);
}
