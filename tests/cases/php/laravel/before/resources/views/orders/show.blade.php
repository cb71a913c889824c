<h1>Order {{ $order->id }}</h1>
<p>{{ $order->note }}</p>
