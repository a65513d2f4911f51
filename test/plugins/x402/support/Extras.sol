// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

interface IToken {
    function transferFrom(address from, address to, uint256 value) external returns (bool);
}

/// Stands in for Permit2: it keeps the same nonce bitmap, and checks no signature.
contract Permit2 {
    mapping(address => mapping(uint256 => uint256)) public nonceBitmap;

    function spend(address token, address owner, address to, uint256 amount, uint256 nonce) external {
        uint256 bit = 1 << uint8(nonce);
        require(nonceBitmap[owner][nonce >> 8] & bit == 0, "InvalidNonce");
        nonceBitmap[owner][nonce >> 8] |= bit;
        IToken(token).transferFrom(owner, to, amount);
    }
}

/// Stands in for x402's two Permit2 proxies, with the functions that the official facilitator calls.
contract Proxy {
    struct Permitted { address token; uint256 amount; }
    struct Permit { Permitted permitted; uint256 nonce; uint256 deadline; }
    struct ExactWitness { address to; uint256 validAfter; }
    struct UptoWitness { address to; address facilitator; uint256 validAfter; }

    Permit2 public constant PERMIT2 = Permit2(0x000000000022D473030F116dDEE9F6B43aC78BA3);

    function settle(Permit calldata permit, address owner, ExactWitness calldata witness, bytes calldata) external {
        spend(permit, owner, witness.to, permit.permitted.amount);
    }

    function settle(Permit calldata permit, uint256 amount, address owner, UptoWitness calldata witness, bytes calldata) external {
        spend(permit, owner, witness.to, amount);
    }

    function spend(Permit calldata permit, address owner, address to, uint256 amount) private {
        require(block.timestamp <= permit.deadline && amount <= permit.permitted.amount, "outside the permit");
        PERMIT2.spend(permit.permitted.token, owner, to, amount, permit.nonce);
    }
}

/// Makes many calls in one transaction, as a facilitator that batches does.
contract Batcher {
    function callEach(address target, bytes[] calldata calls) external {
        for (uint256 i = 0; i < calls.length; i++) {
            (bool ok,) = target.call(calls[i]);
            require(ok, "a call failed");
        }
    }
}
